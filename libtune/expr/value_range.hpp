#pragma once

#include <libtune/expr/scalar.hpp>

#include <span>

namespace tune::expr {

/// Up to this size, integers and their sums and floored quotients are exact in a double.
inline constexpr double exact_integer_limit = 0x1p52;

/// What range analysis has proved about every value that a node can take.
struct ValueRange {
  double low = 0;
  double high = 0;
  bool may_be_integer = false;  // booleans included
  bool may_be_real = false;
  bool may_be_text = false;
  bool whole = true;
  bool may_fail = false;
  /// The operation itself may give an infinity in a element, which has to become a failure.
  bool may_overflow = false;

  [[nodiscard]] double magnitude() const { return -low > high ? -low : high; }
  /// Whether a double holds each value exactly, with NaN for a failure.
  [[nodiscard]] bool fits_doubles() const {
    return !may_be_text && (!may_be_integer || magnitude() <= exact_integer_limit);
  }
  [[nodiscard]] bool small_whole() const {
    return !may_be_text && whole && magnitude() <= exact_integer_limit;
  }
  [[nodiscard]] bool is_real() const { return !may_be_integer && !may_be_text; }
  [[nodiscard]] bool never_false() const { return !may_be_text && (low > 0 || high < 0); }
  [[nodiscard]] bool never_true() const { return !may_be_text && low == 0 && high == 0; }
};

ValueRange range_of(const Scalar& scalar);
ValueRange range_of(std::span<const Value> values);
ValueRange infer(Op op, const ValueRange& a, const ValueRange& b, const ValueRange& c);

}  // namespace tune::expr
