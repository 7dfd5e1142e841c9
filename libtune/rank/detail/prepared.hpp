#pragma once

#include <libtune/rank/detail/bundles.hpp>
#include <libtune/rank/pool.hpp>

#include <map>
#include <mutex>
#include <optional>

namespace tune::ranking {

/// A kernel compiled for every problem whose open values lie in given ranges, with its results
/// listed.
class Prepared {
 public:
  /// Constraints may mention open values, if they mention only parameters that the model reads.
  /// Throws if the spec cannot be compiled this way, or has too many results to keep.
  Prepared(Kernel kernel, Device device, const RankOptions& options,
           const std::vector<space::OpenValue>& open);

  /// In the order of their keys. Their scores are not set.
  [[nodiscard]] const std::vector<Pick>& rows() const { return rows_; }

  /// These give nothing if an expression fails on the problem that has these open values.
  [[nodiscard]] std::optional<Ranking> rank(const Numbers& values, std::size_t top,
                                            bool spread) const;
  /// The configurations of rank() without a spread.
  [[nodiscard]] std::optional<std::vector<Config>> picks(const Numbers& values,
                                                         std::size_t top) const;
  /// One for each row; not positive where it is rejected or cannot launch.
  [[nodiscard]] std::optional<std::vector<double>> scores(const Numbers& values) const;

 private:
  /// What problems with one key have in common.
  struct Kept {
    Columns columns;
    std::once_flag bundled{};
    Bundles bundles{};
  };
  struct Problem {
    Numbers numbers;
    std::shared_ptr<Kept> kept;
  };
  class Leaders;

  [[nodiscard]] Problem problem_with(const Numbers& values) const;
  [[nodiscard]] Columns outcomes_and_threads(const Problem& problem) const;
  void find(Leaders& leaders, const Problem& problem, bool counts_refusals) const;
  [[nodiscard]] std::vector<Candidate> candidates(const Problem& problem,
                                                  std::span<const std::int64_t> rows) const;

  Kernel kernel_;
  Device device_;
  RunOptions run_;
  std::optional<Job> job_;
  Ranking blank_;
  std::vector<Pick> rows_;
  std::vector<std::uint64_t> variants_;
  /// Whether a row is the first variant of its result.
  std::vector<bool> starts_result_;
  Prior prior_;
  std::uint64_t all_variants_ = 0;
  /// The rows' value indices, a column for each parameter.
  Columns indices_;
  std::optional<Staging> staging_;
  Stage outcomes_and_threads_;
  Stage details_;
  /// There is none for few rows.
  std::optional<Bundler> bundler_;
  mutable std::mutex mutex_;
  mutable std::map<Numbers, std::shared_ptr<Kept>> kept_;
};

}  // namespace tune::ranking
