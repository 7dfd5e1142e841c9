#pragma once

#include <libtune/expr/formula.hpp>

#include <optional>
#include <vector>

namespace tune::expr {

/// False if the graph is too large to take its own bounds as well, or too deep for their recursion.
bool can_enclose(const Graph& graph);

/// Interval arithmetic, written into a graph: formulas for the least and the most that a node can
/// be, while some nodes that it depends on range between two inputs. They hold to the last bit,
/// since rounding keeps order, and say nothing of rows in which the node fails.
class Enclosure {
 public:
  /// The graph must outlive it.
  explicit Enclosure(Graph& graph) : graph_(graph), nodes_(graph.size()) {}

  /// Makes the two inputs for a node that never fails, and stays within `range`. Every path from a
  /// node that is asked about to a parameter must have one, or a node that is fixed.
  std::array<NodeId, 2> vary(NodeId node, const ValueRange& range);

  /// For a node that is known exactly, and is itself an input. What depends on such nodes alone is
  /// then worked out once, and not for each end.
  void fix(NodeId node) { nodes_[node].is_fixed = true; }

  Formula low(NodeId node) { return end(node, 0); }
  Formula high(NodeId node) { return end(node, 1); }
  /// These are 1 or 0.
  Formula may_be_true(NodeId node) { return is_true(node, 1); }
  Formula may_fail(NodeId node);

 private:
  /// 0 for the low end, 1 for the high.
  using Side = std::size_t;
  struct Known {
    std::optional<ValueRange> range;
    std::array<std::optional<Formula>, 2> ends;
    std::optional<Formula> may_fail;
    std::optional<bool> is_fixed{};
  };

  ValueRange range_of(NodeId id);
  bool is_fixed(NodeId id);
  Formula number(double value);
  Formula end(NodeId id, Side side);
  Formula new_end(NodeId id, Side side);
  Formula widest(NodeId id, Side side);
  std::vector<Formula> ends_toward(NodeId operand, Slope slope, Side side);
  Formula by_corners(NodeId id, Side side);
  Formula by_slopes(NodeId id, Side side);
  Formula compared(const Node& node, Side side);
  Formula is_true(NodeId condition, Side side);
  Formula may_be_zero(NodeId id) { return 1 - is_true(id, 0); }
  Formula new_may_fail(NodeId id);

  Graph& graph_;
  std::vector<Known> nodes_;
};

}  // namespace tune::expr
