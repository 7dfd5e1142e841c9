#pragma once

#include <libtune/occupancy/launch.hpp>

#include <optional>
#include <vector>

namespace tune {

/// What `tune occupancy` is asked.
struct OccupancyQuestion {
  Launch launch{};
  /// Try every block size, and answer for the best, in place of the launch's own.
  bool sweep = false;
  /// In place of the launch's shared memory.
  SharedFormulas shared{};
  /// If not, the occupancy is an upper bound.
  bool registers_known = true;
  /// Also ask for the most registers and dynamic shared memory that keep this many blocks resident.
  std::optional<int> keep_blocks{};
  /// If not, the cliffs, the remedies and the other block sizes are left out, which is far quicker.
  bool advise = true;
};

struct OccupancyAnswer {
  struct Budget {
    int blocks = 0;
    std::optional<int> most_registers{};
    std::optional<int> most_dynamic_shared_bytes{};
  };

  Device device{};
  bool registers_known = true;
  /// If no size of a sweep launches, this is about the smallest.
  LaunchReport report{};
  bool is_sweep = false;
  std::vector<BlockSizeChoice> block_sizes{};
  std::optional<Budget> budget{};
};

OccupancyAnswer answer(const Device& device, const OccupancyQuestion& question);

}  // namespace tune
