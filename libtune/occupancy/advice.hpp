#pragma once

#include <libtune/occupancy/occupancy.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace tune {

/// The most of one resource, the others staying as they are, that keeps `blocks` resident. Nothing
/// if no amount does. `resource` is a field of Block, such as &Block::registers.
std::optional<int> most_that_keeps(const Architecture& architecture, Block block,
                                   int Block::* resource, int blocks);

struct BlockSizeChoice {
  int threads = 0;
  int dynamic_shared_bytes = 0;
  Occupancy occupancy{};

  bool operator==(const BlockSizeChoice&) const = default;
};

/// Shared memory, as a function of the threads in a block.
using SharedBytes = std::function<int(int threads)>;

/// What is left empty stays as it is in a block.
struct SharedFormulas {
  SharedBytes dynamic_bytes{};
  SharedBytes static_bytes{};

  /// The block with this many threads, and the shared memory that goes with them.
  [[nodiscard]] Block resized(Block block, int threads) const;
};

/// Every whole number of warps up to the launch bounds, and those bounds, smallest first.
std::vector<BlockSizeChoice> sweep_block_sizes(const Architecture& architecture, Block block,
                                               const SharedFormulas& shared = {});

/// The largest of those with the most resident threads, as CUDA chooses. Nothing if none launches.
std::optional<BlockSizeChoice> best_block_size(const Architecture& architecture, const Block& block,
                                               const SharedFormulas& shared = {});

struct Change {
  /// A field of Block, "cluster", or a dimension such as "grid_x".
  std::string resource{};
  std::int64_t from = 0;
  std::int64_t to = 0;

  bool operator==(const Change&) const = default;
};

/// Changes that have to be made together.
using Remedy = std::vector<Change>;

/// The smallest cuts that make `blocks` resident: each cut that is enough alone or, if none is, one
/// set of several. Empty if nothing does, or nothing is needed.
std::vector<Remedy> ways_to_keep(const Architecture& architecture, const Block& block, int blocks);

/// How far a resource is from costing a resident block.
struct Cliff {
  std::string resource{};
  int value = 0;
  /// One more than this, and there are `blocks_beyond`.
  int most = 0;
  int blocks_beyond = 0;

  bool operator==(const Cliff&) const = default;
};

/// One for each resource that the architecture has. Empty for a block that cannot launch.
std::vector<Cliff> cliffs(const Architecture& architecture, const Block& block);

}  // namespace tune
