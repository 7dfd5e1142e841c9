#include <libtune/base/count.hpp>

#include <libtune/base/error.hpp>
#include <libtune/base/limits.hpp>
#include <libtune/base/text.hpp>
#include <libtune/base/wide.hpp>

#include <ostream>

namespace tune {

struct CountLimbs {
  static Wide join(const Count& count) {
    Wide wide = 0;
    for (auto limb = count.high_.rbegin(); limb != count.high_.rend(); ++limb) {
      wide = (wide + *limb) << 64;
    }
    return wide + count.low_;
  }

  static Count split(Wide wide) {
    Count count(static_cast<std::uint64_t>(wide & UINT64_MAX));
    while ((wide >>= 64) != 0) count.high_.push_back(static_cast<std::uint64_t>(wide & UINT64_MAX));
    return count;
  }
};

Wide to_wide(const Count& count) { return CountLimbs::join(count); }
Count to_count(const Wide& wide) { return CountLimbs::split(wide); }

Count Count::parse(std::string_view digits) {
  if (digits.empty() || digits.size() > limits::text_bytes ||
      digits.find_first_not_of("0123456789") != std::string_view::npos) {
    throw Error(quote(digits) + " is not a whole number of zero or more");
  }
  // Boost reads a leading zero as octal.
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size() - 1));
  return to_count(Wide(std::string(digits)));
}

std::optional<std::uint64_t> Count::to_uint64() const {
  return high_.empty() ? std::optional(low_) : std::nullopt;
}

double Count::to_double() const {
  return high_.empty() ? static_cast<double>(low_) : static_cast<double>(to_wide(*this));
}

Count operator+(const Count& a, const Count& b) {
  std::uint64_t sum = 0;
  if (a.high_.empty() && b.high_.empty() && !__builtin_add_overflow(a.low_, b.low_, &sum))
    return sum;
  return to_count(to_wide(a) + to_wide(b));
}

Count operator-(const Count& a, const Count& b) {
  return a.high_.empty() ? Count(a.low_ - b.low_) : to_count(to_wide(a) - to_wide(b));
}

Count operator*(const Count& a, const Count& b) {
  std::uint64_t product = 0;
  if (a.high_.empty() && b.high_.empty() && !__builtin_mul_overflow(a.low_, b.low_, &product))
    return product;
  return to_count(to_wide(a) * to_wide(b));
}

std::strong_ordering operator<=>(const Count& a, const Count& b) {
  if (a.high_.empty() && b.high_.empty()) return a.low_ <=> b.low_;
  return to_wide(a).compare(to_wide(b)) <=> 0;
}

std::string to_string(const Count& count) {
  const auto narrow = count.to_uint64();
  return narrow ? std::to_string(*narrow) : to_wide(count).str();
}

std::ostream& operator<<(std::ostream& out, const Count& count) { return out << to_string(count); }

}  // namespace tune
