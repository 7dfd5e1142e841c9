#pragma once

#include <libtune/expr/detail/scalar.hpp>

#include <span>

namespace tune::expr {

/// Up to this size, integers and their sums and floored quotients are exact in a double.
inline constexpr double exact_integer_limit = 0x1p52;

/// What range analysis has proved about every value that a node can take.
struct Facts {
  double low = 0;
  double high = 0;
  bool may_be_integer = false;  // booleans included
  bool may_be_real = false;
  bool may_be_text = false;
  bool whole = true;
  bool may_fail = false;
  /// The operation itself may give an infinity in a lane, which has to become a failure.
  bool may_overflow = false;

  [[nodiscard]] double magnitude() const { return -low > high ? -low : high; }
  /// Whether a double holds each value exactly, with NaN for a failure.
  [[nodiscard]] bool fits_lanes() const {
    return !may_be_text && (!may_be_integer || magnitude() <= exact_integer_limit);
  }
  [[nodiscard]] bool small_whole() const {
    return !may_be_text && whole && magnitude() <= exact_integer_limit;
  }
  [[nodiscard]] bool never_false() const { return !may_be_text && (low > 0 || high < 0); }
  [[nodiscard]] bool never_true() const { return !may_be_text && low == 0 && high == 0; }
};

Facts facts_of(const Scalar& scalar);
Facts facts_of(std::span<const Value> values);
Facts infer(Op op, const Facts& a, const Facts& b, const Facts& c);

}  // namespace tune::expr
