#pragma once

#include <libtune/rank/ranker.hpp>

#include <optional>
#include <string>
#include <vector>

namespace tune {

struct WeightedProblem {
  NamedValues values{};
  double weight = 1;
};

struct Assignment {
  WeightedProblem problem{};
  /// Which of the cover's configurations serves it. Nothing if none can launch.
  std::optional<std::size_t> config{};
  Estimate estimate{};
  /// The estimated share of the speed of its own best configuration that is lost; 1 if unserved.
  double loss = 1;
};

struct Cover {
  std::string kernel{};
  Device device{};
  std::vector<Config> configs{};
  /// In the order of the problems.
  std::vector<Assignment> assignments{};
  double mean_loss = 0;
  double worst_loss = 0;
};

/// At most `most` configurations that serve as many of the problems as can be, with the least
/// weighted mean loss that a greedy choice and then exchanges can find. `most_cells` lowers the
/// limit on problems times configurations.
Cover cover(const Ranker& ranker, const std::vector<WeightedProblem>& problems, std::size_t most,
            int threads = 0, std::optional<std::size_t> most_cells = std::nullopt);

}  // namespace tune
