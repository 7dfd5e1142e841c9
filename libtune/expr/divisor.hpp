#pragma once

#include <libtune/expr/scope.hpp>

#include <vector>

namespace tune::expr {

/// What an expression divides sizes by: `bx * tile` for `cdiv(n, bx * tile)`, `tile / bx` for
/// `4096 * bx // tile`, and both `a` and `b` for `cdiv(m, a) * cdiv(n, b)`. None if it is no such
/// quotient. The expression must compile.
std::vector<NodeId> divisors_of(const Expression& expression, Scope& scope);

}  // namespace tune::expr
