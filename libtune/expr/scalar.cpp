#include <libtune/expr/scalar.hpp>

#include <libtune/base/limits.hpp>

#include <bit>
#include <cmath>
#include <compare>
#include <numeric>

namespace tune::expr {
namespace {

// Every 64-bit operation is exact in 128 bits, which makes overflow one check at the end.
__extension__ using Int = __int128;

Scalar failing(Failure failure) { return {.failure = failure}; }

Scalar integer_result(Int value) {
  if (value < INT64_MIN || value > INT64_MAX) return failing(Failure::overflow);
  return {static_cast<std::int64_t>(value)};
}

Scalar real_result(double value) {
  if (std::isnan(value)) return failing(Failure::domain);
  return std::isinf(value) ? failing(Failure::overflow) : Scalar{value};
}

bool is_real(const Value& value) { return std::holds_alternative<double>(value); }

std::int64_t integer_of(const Value& value) {
  const auto* integer = std::get_if<std::int64_t>(&value);
  return integer != nullptr ? *integer : static_cast<std::int64_t>(std::get<bool>(value));
}

double real_of(const Value& value) {
  return is_real(value) ? std::get<double>(value) : static_cast<double>(integer_of(value));
}

Int magnitude(Int value) { return value < 0 ? -value : value; }

Int floored(Int a, Int b) { return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0); }

// Python rounds an integer quotient once; converting both operands first could round three times.
double true_quotient(Int a, Int b) {
  const int shift =
      127 - static_cast<int>(std::bit_width(static_cast<std::uint64_t>(magnitude(a))));
  if (a == 0) return 0;
  const Int scaled = magnitude(a) << shift;
  const Int quotient = (scaled / magnitude(b)) | (scaled % magnitude(b) != 0 ? 1 : 0);
  return std::ldexp(static_cast<double>((a < 0) != (b < 0) ? -quotient : quotient), -shift);
}

Scalar integer_power(Int base, Int exponent) {
  if (magnitude(base) <= 1 && exponent > 2) exponent = 2 - exponent % 2;
  Int result = 1;
  for (; exponent > 0 && !integer_result(result).failed(); --exponent) result *= base;
  return integer_result(result);
}

Scalar on_reals(Op op, double a, double b) {
  switch (op) {
    case Op::add: return real_result(a + b);
    case Op::subtract: return real_result(a - b);
    case Op::multiply: return real_result(a * b);
    case Op::divide: return real_result(a / b);
    case Op::floor_divide: return real_result(floor_quotient(a, b));
    case Op::ceil_divide: return real_result(-floor_quotient(-a, b));
    case Op::modulo: return real_result(floor_remainder(a, b));
    case Op::power:
      return a == 0 && b < 0 ? failing(Failure::zero_division) : real_result(std::pow(a, b));
    default: return failing(Failure::wrong_type);
  }
}

Scalar on_integers(Op op, Int a, Int b) {
  switch (op) {
    case Op::add: return integer_result(a + b);
    case Op::subtract: return integer_result(a - b);
    case Op::multiply: return integer_result(a * b);
    case Op::divide: return {true_quotient(a, b)};
    case Op::floor_divide: return integer_result(floored(a, b));
    case Op::ceil_divide: return integer_result(-floored(-a, b));
    case Op::modulo: return integer_result(a - floored(a, b) * b);
    case Op::power:
      return b >= 0 ? integer_power(a, b)
                    : on_reals(op, static_cast<double>(a), static_cast<double>(b));
    case Op::shift_left:
      return b < 0 ? failing(Failure::domain)
                   : integer_result(a * (Int{1} << std::min(b, Int{64})));
    case Op::shift_right:
      return b < 0 ? failing(Failure::domain) : integer_result(a >> std::min(b, Int{64}));
    case Op::bit_and: return integer_result(a & b);
    case Op::bit_or: return integer_result(a | b);
    case Op::bit_xor: return integer_result(a ^ b);
    case Op::gcd:
      return integer_result(std::gcd(static_cast<std::uint64_t>(magnitude(a)),
                                     static_cast<std::uint64_t>(magnitude(b))));
    default: return failing(Failure::wrong_type);
  }
}

// Exact, as Python's is: an integer past 2^53 is not rounded to compare it with a float.
std::partial_ordering order(const Value& a, const Value& b) {
  if (is_text(a) != is_text(b)) return std::partial_ordering::unordered;
  if (is_text(a)) return std::get<std::string>(a) <=> std::get<std::string>(b);
  if (real_of(a) != real_of(b) || (is_real(a) && is_real(b))) return real_of(a) <=> real_of(b);
  const auto exact = [](const Value& value) {
    return is_real(value) ? static_cast<Int>(std::get<double>(value)) : Int{integer_of(value)};
  };
  return exact(a) <=> exact(b);
}

Scalar on_one(Op op, const Value& a) {
  if (is_text(a)) return failing(Failure::wrong_type);
  const double x = real_of(a);
  switch (op) {
    case Op::to_float: return {x};
    case Op::square_root: return real_result(std::sqrt(x));
    case Op::log2: return x <= 0 ? failing(Failure::domain) : real_result(std::log2(x));
    case Op::absolute:
      return is_real(a) ? Scalar{std::abs(x)} : integer_result(magnitude(integer_of(a)));
    case Op::next_pow2: {
      Int power = 1;
      while (power <= INT64_MAX && order(static_cast<std::int64_t>(power), a) < 0) power *= 2;
      return integer_result(power);
    }
    default: break;
  }
  if (!is_real(a)) return {integer_of(a)};
  switch (op) {
    case Op::floor: return {std::floor(x)};
    case Op::ceil: return {std::ceil(x)};
    case Op::round: return {std::nearbyint(x)};
    default:
      return std::abs(x) > 1e19 ? failing(Failure::overflow) : integer_result(static_cast<Int>(x));
  }
}

Scalar on_text(Op op, const Value& a, const Value& b) {
  if (!is_text(a) || !is_text(b)) return failing(Failure::wrong_type);
  const auto& left = std::get<std::string>(a);
  const auto& right = std::get<std::string>(b);
  if (op == Op::substring) return {right.find(left) != std::string::npos};
  if (op != Op::add) return failing(Failure::wrong_type);
  if (left.size() + right.size() > limits::text_bytes) return failing(Failure::overflow);
  return {left + right};
}

Scalar on_two(Op op, const Value& a, const Value& b) {
  if (op == Op::equal) return {order(a, b) == 0};
  if (op == Op::not_equal) return {order(a, b) != 0};
  if (is_text(a) != is_text(b)) return failing(Failure::wrong_type);
  switch (op) {
    case Op::less: return {order(a, b) < 0};
    case Op::less_equal: return {order(a, b) <= 0};
    case Op::minimum: return {order(b, a) < 0 ? b : a};
    case Op::maximum: return {order(b, a) > 0 ? b : a};
    default: break;
  }
  if (is_text(a)) return on_text(op, a, b);
  if (op >= Op::divide && op <= Op::modulo && !is_true(b)) return failing(Failure::zero_division);
  if (is_real(a) || is_real(b)) return on_reals(op, real_of(a), real_of(b));
  return on_integers(op, integer_of(a), integer_of(b));
}

}  // namespace

const char* describe(Failure failure) {
  switch (failure) {
    case Failure::zero_division: return "divides by zero";
    case Failure::overflow: return "overflows 64 bits";
    case Failure::wrong_type: return "applies an operation to a value of the wrong type";
    case Failure::domain: return "applies a function outside its domain";
    case Failure::no_item: return "asks for an item that does not exist";
    case Failure::none: break;
  }
  return "succeeds";
}

bool is_true(const Value& value) {
  return is_text(value) ? !std::get<std::string>(value).empty() : real_of(value) != 0;
}

Scalar apply(Op op, const Scalar& a, const Scalar& b, const Scalar& c) {
  if (op == Op::failed) return {a.failed()};
  if (op == Op::or_else) return a.failed() ? b : a;
  if (a.failed()) return a;
  if (op == Op::select) return is_true(a.value) ? b : c;
  if (op < Op::add) return on_one(op, a.value);
  return b.failed() ? b : on_two(op, a.value, b.value);
}

double floor_remainder(double a, double b) {
  const double remainder = std::fmod(a, b);
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

double floor_quotient(double a, double b) {
  const double remainder = std::fmod(a, b);
  const double quotient =
      (a - remainder) / b - (remainder != 0 && (remainder < 0) != (b < 0) ? 1 : 0);
  const double whole = std::floor(quotient);
  return quotient - whole > 0.5 ? whole + 1 : whole;
}

}  // namespace tune::expr
