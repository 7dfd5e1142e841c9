#pragma once

#include <libtune/expr/routine.hpp>

#include <boost/container/small_vector.hpp>

#include <span>
#include <vector>

namespace tune::ranking {

/// Each has room for the padding that vector kernels read.
using Columns = std::vector<std::vector<double>>;
using Numbers = boost::container::small_vector<double, 32>;

/// A routine whose inputs are some columns, and then some numbers that are the same in every row.
struct Stage {
  expr::Routine routine;
  std::vector<std::size_t> columns;
  std::vector<std::size_t> numbers;
};

/// The memory in which one thread runs a stage for one problem.
class StageRun {
 public:
  /// The stage must outlive it. No batch may have more than `most_rows`.
  StageRun(const Stage& stage, const Numbers& numbers, std::size_t most_rows = expr::batch_rows);

  /// These run one batch.
  void on_rows_from(const Columns& columns, std::size_t first, std::size_t size);
  void on_chosen_rows(const Columns& columns, std::span<const std::int64_t> rows);
  /// The same, on what has been written to room_for() each of the stage's columns.
  void on_room(std::size_t size);
  double* room_for(std::size_t input) { return room_[input]; }

  [[nodiscard]] const double* output(std::size_t index) const { return frame_.output(index); }

 private:
  const Stage& stage_;
  expr::Frame frame_;
  expr::Scratch<double> room_;
};

/// The stage's first `count` outputs, for all rows.
Columns whole_outputs(const Stage& stage, const Columns& columns, const Numbers& numbers,
                      std::size_t rows, std::size_t count);

/// Divides the work of computing some nodes over the same rows, for one problem after another.
/// What depends on the problem alone is a *number*, and is computed once for it. What depends on
/// the rows, and on the problem only through a few small numbers such as an alignment, is a
/// *column* that can be kept. Only the rest is left to a stage.
class Staging {
 public:
  /// Problem values are the graph's inputs from `first_input` on. The graph must outlive this.
  Staging(const expr::Graph& graph, std::span<const expr::NodeId> roots, std::size_t first_input);

  /// The outputs must be among the roots.
  [[nodiscard]] Stage stage_for(std::span<const expr::NodeId> outputs) const;

  [[nodiscard]] Numbers numbers_of(const Numbers& problem) const;
  /// Problems with equal keys have the same columns.
  [[nodiscard]] Numbers key_of(const Numbers& numbers) const;
  /// `indices` has a column of value indices for each parameter.
  [[nodiscard]] Columns columns_for(const Numbers& numbers, const Columns& indices,
                                    std::size_t rows) const;

  [[nodiscard]] const std::vector<expr::NodeId>& column_nodes() const { return column_nodes_; }
  [[nodiscard]] const std::vector<expr::NodeId>& number_nodes() const { return number_nodes_; }

 private:
  const expr::Graph& graph_;
  std::vector<expr::NodeId> column_nodes_;
  std::vector<expr::NodeId> number_nodes_;
  Stage to_numbers_;
  Stage to_columns_;
};

/// A stage that takes what it needs from these nodes, and knows them by their places in the lists.
Stage stage_from(const expr::Graph& graph, std::span<const expr::NodeId> outputs,
                 std::span<const expr::NodeId> columns, std::span<const expr::NodeId> numbers);

}  // namespace tune::ranking
