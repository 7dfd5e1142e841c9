#pragma once

#include <libtune/base/value.hpp>

#include <cstdint>

namespace tune::expr {

enum class Op : std::uint8_t {
  // Leaves, and nodes that need more than their operands' values.
  constant,
  index,      // a parameter's position in its value list
  parameter,  // the value at that position
  external,   // a function supplied from outside, such as an occupancy table
  // One operand.
  absolute,
  floor,  // floor, ceil and round keep the type; to_int turns their result into Python's
  ceil,
  round,
  to_int,
  to_float,
  square_root,
  log2,
  next_pow2,
  failed,
  // Two operands.
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  ceil_divide,
  modulo,
  power,
  shift_left,
  shift_right,
  bit_and,
  bit_or,
  bit_xor,
  gcd,
  less,
  less_equal,
  equal,
  not_equal,
  substring,
  minimum,
  maximum,
  or_else,  // the second operand where the first failed
  // Three operands: condition, if true, if false.
  select,
};

/// Where Python would raise, or would need more than 64 bits.
enum class Failure : std::uint8_t { none, zero_division, overflow, wrong_type, domain, no_item };

/// "divides by zero", and so on.
const char* describe(Failure failure);

/// A value, or the failure that stands in its place.
struct Scalar {
  Value value{};
  Failure failure = Failure::none;

  [[nodiscard]] bool failed() const { return failure != Failure::none; }
};

bool is_true(const Value& value);

/// The one statement of Python's semantics. Operands that the operation lacks are ignored.
Scalar apply(Op op, const Scalar& a, const Scalar& b, const Scalar& c);

/// Python's floored division of floats. Both are NaN for a zero divisor.
double floor_quotient(double a, double b);
double floor_remainder(double a, double b);

}  // namespace tune::expr
