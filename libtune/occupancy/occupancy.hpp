#pragma once

#include <libtune/device/architecture.hpp>

#include <array>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <vector>

namespace tune {

/// What bounds a launch. Where several forbid one, the first is the reason given.
enum class Limit : std::uint8_t {
  block_size,  // threads, the block's dimensions or the launch bounds
  warps,
  registers,
  scalar_registers,
  shared_memory,
  barriers,
  tensor_memory,
  blocks,
  grid,
  cluster,
};

inline constexpr std::size_t limit_count = static_cast<std::size_t>(Limit::cluster) + 1;

std::string_view to_string(Limit limit);

/// Vector code holds a number of blocks or, where there is none, one of these negative codes.
/// Taking the least of several then keeps the first reason.
constexpr int refusal(Limit limit) {
  return static_cast<int>(limit) - static_cast<int>(limit_count);
}
constexpr Limit refused_by(int code) {
  return static_cast<Limit>(code + static_cast<int>(limit_count));
}

using Dimensions = std::array<std::int64_t, 3>;

inline constexpr Dimensions one_by_one{1, 1, 1};

/// As a double, since a grid can have 2^63 blocks.
constexpr double volume(const Dimensions& d) {
  return static_cast<double>(d[0]) * static_cast<double>(d[1]) * static_cast<double>(d[2]);
}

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
