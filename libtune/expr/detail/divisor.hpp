#pragma once

#include <libtune/expr/detail/scope.hpp>

#include <optional>

namespace tune::expr {

/// What an expression divides a size by: `bx * tile` for `cdiv(n, bx * tile)`, and `tile / bx` for
/// `4096 * bx // tile`. Nothing if it is no such quotient. The expression must compile.
std::optional<NodeId> divisor_of(const Expression& expression, Scope& scope);

}  // namespace tune::expr
