#pragma once

#include <libtune/expr/routine.hpp>

namespace tune::expr {

/// Fills an empty routine with the instructions that compute `outputs` from `inputs`.
void build_routine(Routine& routine, const Graph& graph, std::span<const NodeId> inputs,
                   std::span<const NodeId> outputs);

}  // namespace tune::expr
