#pragma once

#include <libtune/occupancy/advice.hpp>
#include <libtune/occupancy/cluster.hpp>
#include <libtune/occupancy/occupancy.hpp>

#include <optional>
#include <string>
#include <vector>

namespace tune {

/// How a grid goes through a device that holds only so many blocks at a time.
struct Waves {
  /// The grid over the resident blocks: 1.21 is one full wave and a fifth of another.
  double waves = 0;
  double whole_waves = 0;
  /// Above 0, up to 1.
  double last_wave_fill = 0;

  bool operator==(const Waves&) const = default;
};

/// All zero if no block is resident, or there is none to run.
Waves waves(double grid_blocks, double resident_blocks);

struct Launch {
  Dimensions block = one_by_one;
  /// Its threads are taken from `block`.
  Block resources{};
  std::optional<Dimensions> grid{};
  Dimensions cluster = one_by_one;

  bool operator==(const Launch&) const = default;
};

/// One reason why a launch cannot run.
struct Refusal {
  Limit limit = Limit::block_size;
  /// What is counted, such as "registers per block".
  std::string resource{};
  std::int64_t demand = 0;
  std::int64_t capacity = 0;
  /// The same as a sentence.
  std::string message{};

  bool operator==(const Refusal&) const = default;
};

/// All that can be said of one launch.
struct LaunchReport {
  Launch launch{};
  Occupancy occupancy{};
  /// Empty if it can run.
  std::vector<Refusal> refusals{};
  /// If it cannot run, the nearest launches that can; otherwise, those with one more block per SM.
  std::vector<Remedy> remedies{};
  std::vector<Cliff> cliffs{};
  /// Nothing if it cannot run, or the device has no SM count. Its resident blocks are also the
  /// largest cooperative grid.
  std::optional<ClusterFit> fit{};
  std::optional<Waves> waves{};

  bool operator==(const LaunchReport&) const = default;
};

/// A grid or a cluster needs a device with an SM count. Without `advise`, the cliffs and the
/// remedies are left out.
LaunchReport examine(const Device& device, Launch launch, bool advise = true);

}  // namespace tune
