#pragma once

#include <libtune/space/arrange.hpp>

#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace tune::space {

/// A level, compiled. Its candidates are every row of its variable under every row of a batch of
/// the step above, numbered parent * rows + row.
struct Step {
  /// Where a routine's input comes from: a column of the step above, or of this step's table.
  struct Source {
    bool imported = false;
    std::size_t column = 0;
  };
  struct Stage {
    expr::Routine routine;
    std::vector<Source> sources;
    std::size_t output_count = 0;
  };

  /// The one constraint of a fold, as the two sides of its comparison. The pass that
  /// compares them can then also sum or list the survivors.
  struct Comparison {
    expr::Op op = expr::Op::less_equal;
    Stage sides;
    /// For `own or left <= right`, the column of the table that has `own`.
    std::optional<std::size_t> waiver;
    /// For `left * own <= right`, likewise. The first side is then `left` alone.
    std::optional<std::size_t> factor;
    /// The body's outputs are worked out on the way to the sides, and are outputs after them.
    bool has_body = false;
  };

  /// A fold's sum depends only on the parameters of outer loops that its constraints read. Each
  /// combination of their values is a context. This is one of those parameters.
  struct ContextPart {
    /// The column of the step above that has its value index.
    std::size_t column = 0;
    std::size_t values = 0;
  };

  /// Steps are numbered from 0 within their plan.
  std::size_t number = 0;
  VariablePtr variable;

  /// The variable's rows, repeated until any batch of consecutive candidates is a slice: their
  /// parents counted from the first one's, their rows, and what depends on the row alone.
  std::vector<std::int64_t> parents;
  std::vector<std::int64_t> rows;
  std::vector<std::vector<double>> table;

  /// Decides the constraints, for every candidate.
  Stage probe;
  /// Computes what the steps below need, for survivors only.
  Stage body;
  /// It stands in for the probe, except in sampling.
  std::optional<Comparison> comparison;

  /// Empty unless contexts recur so often that the sum for each is worth keeping.
  std::vector<ContextPart> context;
  std::size_t context_count = 0;

  /// Folds that read nothing but this step's variable are summed once for each of its rows, by a
  /// step that has just those. Their sums are then part of the rows' own elements.
  std::unique_ptr<Step> weights;
  std::vector<Step> folds;
  std::unique_ptr<Step> next;
  /// The estimated work for one candidate and all below it, in vector operations.
  double cost = 0;
  /// The same for one that has passed the probe.
  double survivor_cost = 0;
};

/// Compiled loops. Each node is computed in the outermost loop that binds all it reads.
struct Plan {
  Step root;
  std::size_t step_count = 0;
};

enum class Folds : std::uint8_t { may_become_weights, stay };

/// The columns of the chain's last step begin with `outputs`.
Plan compile(const Graph& graph, const Chain& chain, std::span<const NodeId> outputs = {},
             Folds folds = Folds::may_become_weights);

}  // namespace tune::space
