#pragma once

#include <libtune/rank/detail/staged.hpp>

#include <array>
#include <functional>

/// Finds the best of a Ranker's rows without scoring most of them. Rows that are alike are put in
/// bundles. For a new problem, one pass of interval arithmetic bounds the scores in each bundle,
/// and only those bundles are opened that may have a winner.
namespace tune::ranking {

/// Whole vectors, on any processor.
inline constexpr std::size_t bundle_rows = 2 * expr::vector_rows;

/// The rows in bundles, for problems that have the same columns.
struct Bundles {
  struct Bundle {
    std::array<std::uint32_t, bundle_rows> rows{};
    std::size_t size = 0;
  };
  struct Cells {
    std::array<double, bundle_rows> values;
  };

  std::vector<Bundle> all{};
  /// For each bundle, each of the columns that scoring reads.
  std::vector<Cells> cells{};
  /// The least and the most of each column in each bundle, and last whether any of them fails.
  Columns ends{};
};

class Bundler {
 public:
  struct Nodes {
    expr::NodeId outcome = 0;
    /// The outcome, with 1 for any score.
    expr::NodeId status = 0;
    /// It is never above a score.
    expr::NodeId floor = 0;
  };

  /// The nodes must be among the staging's roots. `indices` has a column for each parameter.
  Bundler(expr::Graph& graph, const Staging& staging, const Nodes& nodes, const Columns& indices,
          std::size_t rows);

  /// Rows go together if they score alike for the problem that has these numbers.
  [[nodiscard]] Bundles bundle(const Columns& columns, const Numbers& numbers) const;

  struct Visitor {
    std::function<void(const Bundles::Bundle&, const double* outcomes)> take;
    /// The highest score that can still be among the best.
    std::function<double()> highest_of_use;
  };
  /// Visits every bundle that has a score of use or a fault and, if `wants_refusals`, every one
  /// that has a refusal. `top` is a hint of how many scores are wanted.
  void visit_contenders(const Bundles& bundles, const Numbers& numbers, std::size_t top,
                        bool wants_refusals, const Visitor& visitor) const;

 private:
  void open(const Bundles& bundles, std::span<const std::int64_t> chosen, StageRun& run,
            const Visitor& visitor) const;

  /// Rows of one family have the same tile, and only those share a bundle.
  std::vector<std::uint32_t> families_;
  Stage outcome_;
  Stage bound_;
};

}  // namespace tune::ranking
