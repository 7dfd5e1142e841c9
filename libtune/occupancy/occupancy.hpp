#pragma once

#include <libtune/device/architecture.hpp>
#include <libtune/occupancy/limit.hpp>

#include <array>
#include <climits>
#include <iosfwd>
#include <vector>

namespace tune {

/// What one block asks of an SM. Zero registers or bytes put no limit on residency, so leaving out
/// what is not known gives an upper bound.
struct Block {
  int threads = 0;
  int registers = 0;  // per thread
  int static_shared_bytes = 0;
  int dynamic_shared_bytes = 0;
  int barriers = 1;
  /// The preferred share of shared memory, 0 to 100, or -1 for the default: all of it.
  int carveout = -1;
  /// The launch bounds, or zero.
  int max_threads = 0;
  /// Whether the host raises the kernel's dynamic shared memory limit where that is needed.
  bool opt_in = true;
  int accumulator_registers = 0;  // AMD's AGPRs, per thread
  int scalar_registers = 0;       // AMD's SGPRs, per warp
  int tensor_memory_columns = 0;  // Blackwell's

  bool operator==(const Block&) const = default;
};

inline constexpr int unlimited = INT_MAX;

struct Occupancy {
  /// Zero if the block cannot launch.
  int active_blocks_per_sm = 0;
  int active_warps_per_sm = 0;
  int max_warps_per_sm = 0;
  double occupancy = 0;
  /// The blocks that each limit alone would allow, by Limit.
  std::array<int, limit_count> blocks_by_limit{};
  /// The shared memory is more than a block gets without opting in.
  bool needs_opt_in = false;

  /// Every limit that allows no more blocks than are active.
  [[nodiscard]] std::vector<Limit> limiters() const;
  [[nodiscard]] int blocks_allowed_by(Limit limit) const {
    return blocks_by_limit[static_cast<std::size_t>(limit)];
  }
  bool operator==(const Occupancy&) const = default;
};

/// Throws for a negative demand or a carve-out outside -1 to 100. A block that cannot launch is an
/// answer, not an error.
Occupancy occupancy(const Architecture& architecture, const Block& block);

std::ostream& operator<<(std::ostream& out, const Occupancy& occupancy);

}  // namespace tune
