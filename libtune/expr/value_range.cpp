#include <libtune/expr/value_range.hpp>

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace tune::expr {
namespace {

constexpr double largest_integer = 0x1p63;

ValueRange either(const ValueRange& a, const ValueRange& b) {
  return {.low = std::min(a.low, b.low),
          .high = std::max(a.high, b.high),
          .may_be_integer = a.may_be_integer || b.may_be_integer,
          .may_be_real = a.may_be_real || b.may_be_real,
          .may_be_text = a.may_be_text || b.may_be_text,
          .whole = a.whole && b.whole,
          .may_fail = a.may_fail || b.may_fail};
}

ValueRange integers(double low, double high, bool may_fail) {
  return {.low = low, .high = high, .may_be_integer = true, .may_fail = may_fail};
}

ValueRange reals(double low, double high, bool may_fail) {
  return {.low = low, .high = high, .may_be_real = true, .whole = false, .may_fail = may_fail};
}

ValueRange anything() {
  ValueRange range = reals(-DBL_MAX, DBL_MAX, true);
  range.may_be_integer = range.may_be_text = true;
  return range;
}

void widen(ValueRange& range) {
  range.low -= std::abs(range.low) * 1e-14;
  range.high += std::abs(range.high) * 1e-14;
}

// Makes bounds that were worked out in doubles safe, and finds where they pass the type's range.
ValueRange settled(ValueRange range) {
  if (range.may_be_integer && range.magnitude() > exact_integer_limit) {
    ValueRange wider = range;
    widen(wider);
    if (std::abs(range.low) > exact_integer_limit) range.low = wider.low;
    if (std::abs(range.high) > exact_integer_limit) range.high = wider.high;
    range.may_fail = range.may_fail || !(range.magnitude() < largest_integer);
  }
  if (!(range.low >= -DBL_MAX && range.high <= DBL_MAX)) range.may_fail = range.may_overflow = true;
  const double limit = range.may_be_real ? DBL_MAX : 2 * largest_integer;
  range.low = std::isnan(range.low) ? -limit : std::clamp(range.low, -limit, limit);
  range.high = std::isnan(range.high) ? limit : std::clamp(range.high, -limit, limit);
  return range;
}

// For an operation that is monotonic in each operand. Rounding keeps that so.
template <class Function>
void bound_by_corners(ValueRange& result, const ValueRange& a, const ValueRange& b, Function f) {
  const auto corners = {f(a.low, b.low), f(a.low, b.high), f(a.high, b.low), f(a.high, b.high)};
  result.low = std::min(corners);
  result.high = std::max(corners);
}

// The types of a result that is an integer if both operands are, and a float otherwise.
ValueRange arithmetic(const ValueRange& a, const ValueRange& b) {
  ValueRange result = either(a, b);
  result.may_be_integer = a.may_be_integer && b.may_be_integer;
  return result;
}

ValueRange division(Op op, const ValueRange& a, ValueRange b) {
  ValueRange result = arithmetic(a, b);
  if (!b.never_false()) result.may_fail = result.may_overflow = true;
  if (op == Op::modulo) {
    const double step = a.small_whole() && b.small_whole() ? 1 : 0;
    result.low = std::min(0.0, b.low + step);
    result.high = std::max(0.0, b.high - step);
    if (a.low >= 0) result.high = std::min(result.high, a.high);
    return result;
  }
  if (b.whole && b.low == 0 && b.high > 0) b.low = 1;
  if (b.never_false()) {
    bound_by_corners(result, a, b, [](double x, double y) { return x / y; });
  } else {
    result.high = b.whole ? a.magnitude() : HUGE_VAL;
    result.low = a.low >= 0 && b.low >= 0 ? 0 : -result.high;
  }
  const bool exact = a.small_whole() && b.small_whole();
  if (!a.fits_doubles() || !b.fits_doubles() || (op != Op::divide && !exact)) widen(result);
  result.whole = op != Op::divide;
  if (op == Op::divide) {
    result.may_be_integer = false;
    result.may_be_real = true;
  } else {
    result.low = op == Op::ceil_divide && exact ? std::ceil(result.low) : std::floor(result.low);
    result.high =
        op == Op::floor_divide && exact ? std::floor(result.high) : std::ceil(result.high);
  }
  return result;
}

ValueRange power(const ValueRange& a, const ValueRange& b) {
  ValueRange result = arithmetic(a, b);
  result.may_be_real = result.may_be_real || b.low < 0;
  result.whole = !result.may_be_real;
  if (a.low > 0 || (a.low == 0 && b.low > 0)) {
    bound_by_corners(result, a, b, [](double x, double y) { return std::pow(x, y); });
  } else {
    result.high = result.whole ? std::pow(std::max(1.0, a.magnitude()), b.high) : HUGE_VAL;
    result.low = -result.high;
  }
  widen(result);
  if (result.whole) {
    result.low = std::floor(result.low);
    result.high = std::ceil(result.high);
  }
  return result;
}

ValueRange bitwise(Op op, const ValueRange& a, const ValueRange& b) {
  const bool shift = op == Op::shift_left || op == Op::shift_right;
  double high = 2 * std::max(a.magnitude(), b.magnitude()) + 1;
  if (shift) high = a.magnitude();
  if (op == Op::shift_left) high *= std::exp2(std::ceil(std::clamp(b.high, 0.0, 64.0)));
  const bool signless = op == Op::gcd || (a.low >= 0 && (shift || b.low >= 0));
  high = std::ceil(high);
  ValueRange result =
      integers(signless ? 0 : -high, high,
               a.may_fail || b.may_fail || a.may_be_real || b.may_be_real || (shift && b.low < 0));
  if (op == Op::shift_left && a.low > 0) result.low = 1;
  for (const ValueRange* side : {&a, &b}) {
    if (op == Op::gcd && side->never_false()) {
      result.low = 1;
      result.high = std::min(result.high, std::ceil(side->magnitude()));
    }
  }
  return result;
}

ValueRange comparison(Op op, const ValueRange& a, const ValueRange& b) {
  const bool ordering = op == Op::less || op == Op::less_equal;
  const bool text = a.may_be_text || b.may_be_text;
  ValueRange result = integers(0, 1, a.may_fail || b.may_fail || (text && ordering));
  if (text) return result;
  const bool apart = a.high < b.low || b.high < a.low;
  if (op == Op::less         ? a.high < b.low
      : op == Op::less_equal ? a.high <= b.low
                             : op == Op::not_equal && apart) {
    result.low = 1;
  }
  if (op == Op::less         ? a.low >= b.high
      : op == Op::less_equal ? a.low > b.high
                             : op == Op::equal && apart) {
    result.high = 0;
  }
  return result;
}

ValueRange on_one(Op op, const ValueRange& a) {
  ValueRange result = either(a, a);
  switch (op) {
    case Op::absolute:
      result.low = std::max({0.0, a.low, -a.high});
      result.high = a.magnitude();
      return result;
    case Op::to_float:
      result.may_be_integer = false;
      result.may_be_real = true;
      return result;
    case Op::to_int: return integers(std::trunc(a.low), std::trunc(a.high), a.may_fail);
    case Op::square_root:
      return reals(std::sqrt(std::max(a.low, 0.0)), std::sqrt(std::max(a.high, 0.0)),
                   a.may_fail || a.low < 0);
    case Op::log2:
      result = reals(std::log2(std::max(a.low, a.whole ? 1 : DBL_TRUE_MIN)),
                     std::log2(std::max(a.high, 1.0)), a.may_fail || a.low <= 0);
      widen(result);
      return result;
    case Op::next_pow2: return integers(1, 2 * std::ceil(std::max(a.high, 1.0)), a.may_fail);
    default:
      result.low = op == Op::ceil ? std::ceil(a.low) : std::floor(a.low);
      result.high = op == Op::floor ? std::floor(a.high) : std::ceil(a.high);
      result.whole = true;
      return result;
  }
}

ValueRange on_two(Op op, const ValueRange& a, const ValueRange& b) {
  ValueRange result = op == Op::minimum || op == Op::maximum ? either(a, b) : arithmetic(a, b);
  switch (op) {
    case Op::add: bound_by_corners(result, a, b, std::plus{}); return result;
    case Op::subtract: bound_by_corners(result, a, b, std::minus{}); return result;
    case Op::multiply: bound_by_corners(result, a, b, std::multiplies{}); return result;
    case Op::minimum: result.high = std::min(a.high, b.high); return result;
    case Op::maximum: result.low = std::max(a.low, b.low); return result;
    case Op::power: return power(a, b);
    default: return op <= Op::modulo ? division(op, a, b) : bitwise(op, a, b);
  }
}

}  // namespace

ValueRange range_of(const Scalar& scalar) {
  if (scalar.failed()) return integers(0, 0, true);
  const std::optional<double> number = to_number(scalar.value);
  if (!number) return {.may_be_text = true};
  ValueRange range = integers(*number, *number, false);
  if (std::holds_alternative<double>(scalar.value)) {
    range = reals(*number, *number, false);
    range.whole = std::floor(*number) == *number;
  } else if (!range.fits_doubles()) {
    widen(range);
  }
  return range;
}

ValueRange range_of(std::span<const Value> values) {
  ValueRange range = range_of(Scalar{values.front()});
  for (const Value& value : values) range = either(range, range_of(Scalar{value}));
  return range;
}

ValueRange infer(Op op, const ValueRange& a, const ValueRange& b, const ValueRange& c) {
  if (op == Op::failed) return integers(0, a.may_fail ? 1 : 0, false);
  if (op == Op::substring) return integers(0, 1, true);
  if (op >= Op::less && op <= Op::not_equal) return comparison(op, a, b);
  if (op == Op::select || op == Op::or_else) {
    ValueRange result = op == Op::select ? either(b, c) : either(a, b);
    result.may_fail = op == Op::select ? result.may_fail || a.may_fail : b.may_fail;
    return result;
  }
  if (a.may_be_text && op == Op::to_float) return reals(-DBL_MAX, DBL_MAX, true);
  if (a.may_be_text || (op >= Op::add && b.may_be_text)) return anything();
  return settled(op < Op::add ? on_one(op, a) : on_two(op, a, b));
}

}  // namespace tune::expr
