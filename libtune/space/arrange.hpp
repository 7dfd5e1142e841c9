#pragma once

#include <libtune/space/group.hpp>

#include <span>
#include <vector>

namespace tune::space {

/// One loop of the search, with the constraints that become decidable in it.
struct Level {
  VariablePtr variable = std::make_shared<const Variable>();
  std::vector<Constraint> constraints{};
  /// Loops that are independent of each other from here on. Each is summed up for every row of
  /// this level, and the sums are multiplied, so their product is never walked.
  std::vector<Level> folds{};
};

/// Nested loops, outermost first, whose rows are visited one by one.
using Chain = std::vector<Level>;

/// Orders a group so that it takes the least estimated work. Variables with a `visited` parameter
/// form the chain and the others are folded. `outputs` will be computed for each visited row.
Chain arrange(const Graph& graph, const Group& group, const ParameterSet& visited = {},
              std::span<const NodeId> outputs = {});

/// The loops that give a space its order. Users may keep positions in that, so this plan is not
/// changed for speed.
Chain arrange_for_listing(const Graph& graph, const Group& group);

/// The same loops with nothing folded: earlier folds vary slower than later ones.
Chain unfolded(const Chain& chain);

/// The estimated number of rows that a chain gives, and of candidates that it tests to find them.
struct Effort {
  double rows = 1;
  double tested = 0;
};
Effort effort(std::span<const Level> chain);

}  // namespace tune::space
