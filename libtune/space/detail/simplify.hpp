#pragma once

#include <libtune/space/group.hpp>
#include <libtune/space/monitor.hpp>

#include <vector>

namespace tune::space {

/// Constraints that together reject what `condition` does, but can be decided sooner: the parts of
/// a conjunction, and the bounds that a limit on a long sum or product puts on its parts.
std::vector<NodeId> conjuncts(Graph& graph, NodeId condition);

/// Removes values that no valid configuration has, where that is cheap to find out, and splits
/// what is left into independent groups that are ready to be arranged.
std::vector<Group> simplify(const Graph& graph, Group whole, Monitor& monitor);

}  // namespace tune::space
