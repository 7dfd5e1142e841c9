#pragma once

#include <libtune/expr/routine.hpp>

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace tune::ranking {

/// Computes nodes over the same rows for one problem after another, and does again only what the
/// problem changes. What depends on the problem alone is computed once for it. What depends on the
/// rows, and on the problem only through a few small numbers such as an alignment, is kept.
class StagedColumns {
 public:
  /// Problem values are the graph's inputs from `first_input` on. `rows` has a column of value
  /// indices for each parameter below that. The graph must outlive this.
  StagedColumns(const expr::Graph& graph, std::span<const expr::NodeId> outputs,
                std::size_t first_input,
                std::shared_ptr<const std::vector<std::vector<double>>> rows);

  /// Receives the outputs for rows from `first` on.
  using Visit =
      std::function<void(const expr::Frame& outputs, std::size_t first, std::size_t size)>;
  void run(std::span<const double> problem, const Visit& visit) const;
  /// The same for a few chosen rows; `first` then counts among those.
  void run_on(std::span<const double> problem, std::span<const std::int64_t> chosen,
              const Visit& visit) const;

 private:
  using Columns = std::vector<std::vector<double>>;
  struct Stage {
    expr::Routine routine;
    /// The routine's first inputs: which columns of the previous stage's output it reads.
    std::vector<std::size_t> columns;
    /// The routine's other inputs: which of the values from numbers_of() it reads.
    std::vector<std::size_t> numbers;
  };

  [[nodiscard]] std::vector<double> numbers_of(std::span<const double> problem) const;
  [[nodiscard]] std::shared_ptr<const Columns> kept_for(const std::vector<double>& numbers) const;
  static void run_stage(const Stage& stage, const Columns& columns,
                        const std::vector<double>& numbers, std::size_t rows,
                        const std::int64_t* chosen, const Visit& visit);

  std::shared_ptr<const Columns> rows_;
  std::size_t row_count_;
  Stage per_problem_;
  Stage kept_;
  Stage per_row_;
  std::size_t number_count_ = 0;
  mutable std::mutex mutex_;
  mutable std::map<std::vector<double>, std::shared_ptr<const Columns>> kept_columns_;
};

}  // namespace tune::ranking
