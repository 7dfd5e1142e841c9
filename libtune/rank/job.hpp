#pragma once

#include <libtune/model/scorer.hpp>
#include <libtune/rank/rank.hpp>
#include <libtune/space/network.hpp>

namespace tune::ranking {

/// A kernel, compiled for a device. Everything that it was made from must outlive it.
struct Job {
  Job(const Kernel& described, const Device& target, const RunOptions& options,
      const ModelConstants& model_constants = {}, std::span<const space::OpenValue> open = {});

  [[nodiscard]] const expr::Graph& graph() const { return scope.graph(); }

  const Kernel& kernel;
  const Device& device;
  ModelConstants constants;
  space::Monitor monitor;
  space::Network network;
  /// The network's, with the model added.
  expr::Scope scope;
  model::Scorer scorer;
  /// What a scan sorts by.
  model::Scorer::RawOutcome outcome;
  /// Configurations that agree in these parameters are variants of one result.
  expr::ParameterSet read;
  /// A scan of a space with about this many results, or more, skips those that cannot win.
  double least_rows_to_skip;
};

/// A result before its estimate is worked out in full.
struct Pick {
  double score = 0;
  Config config{};
  Count variants = 1;
};

/// Picks that stay packed in their keys until they are asked for.
struct PickList {
  std::size_t size = 0;
  std::function<Pick(std::size_t position)> at{};

  [[nodiscard]] std::vector<Pick> all() const {
    std::vector<Pick> picks;
    picks.reserve(size);
    for (std::size_t i = 0; i < size; ++i) picks.push_back(at(i));
    return picks;
  }
};

/// Where a marked pick stands among the launchable results.
struct Standing {
  std::uint64_t results = 0;
  std::uint64_t ahead = 0;
  std::uint64_t tied = 0;
};

struct Scan {
  Counts counts{};
  std::vector<Pick> picks{};
  Standing standing{};
  std::uint64_t tied_for_first = 0;
};

/// Scores every result of the space, and keeps the best.
/// Throws as soon as it has seen more than `most_results`.
Scan scan(Job& job, std::size_t top, const std::optional<Pick>& mark = std::nullopt,
          std::uint64_t most_results = UINT64_MAX);

/// The same, but the picks go to `picks`.
Scan scan_into(PickList& picks, Job& job, std::size_t top,
               const std::optional<Pick>& mark = std::nullopt,
               std::uint64_t most_results = UINT64_MAX);

/// With the estimate of each pick worked out in full.
Ranking ranking_of(const Job& job, Scan scan);

/// The whole space, narrowed to the variants of these picks.
space::Group variants_of(const Job& job, std::span<const Pick> picks);

/// The best `top` single configurations, given the best `top` results.
std::vector<Pick> expand(Job& job, std::vector<Pick> picks, std::size_t top);
PickList list_variants(Job& job, std::vector<Pick> picks, std::size_t top);

}  // namespace tune::ranking
