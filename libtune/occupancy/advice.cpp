#include <libtune/occupancy/advice.hpp>

#include <algorithm>
#include <ranges>

namespace tune {
namespace {

struct Resource {
  const char* name;
  int Block::* field;
  /// The limit that it answers to most directly.
  Limit limit;
};

std::vector<Resource> resources_of(const Architecture& a, const Block& block) {
  std::vector<Resource> all{{"threads", &Block::threads, Limit::warps}};
  if (a.max_accumulators_per_thread > 0 || block.accumulator_registers > 0) {
    all.push_back({"accumulator_registers", &Block::accumulator_registers, Limit::registers});
  }
  all.push_back({"registers", &Block::registers, Limit::registers});
  if (a.max_scalar_registers > 0 || block.scalar_registers > 0) {
    all.push_back({"scalar_registers", &Block::scalar_registers, Limit::scalar_registers});
  }
  if (block.static_shared_bytes > 0)
    all.push_back({"static_shared_bytes", &Block::static_shared_bytes, Limit::shared_memory});
  if (block.static_shared_bytes == 0 || block.dynamic_shared_bytes > 0) {
    all.push_back({"dynamic_shared_bytes", &Block::dynamic_shared_bytes, Limit::shared_memory});
  }
  if ((a.barriers_per_sm > 0 && !a.one_barrier_per_block) ||
      block.barriers > a.max_barriers_per_block) {
    all.push_back({"barriers", &Block::barriers, Limit::barriers});
  }
  if (block.tensor_memory_columns > 0)
    all.push_back({"tensor_memory_columns", &Block::tensor_memory_columns, Limit::tensor_memory});
  return all;
}

// No kernel runs without a thread or a register.
int least_of(int Block::* resource) {
  return resource == &Block::threads || resource == &Block::registers ? 1 : 0;
}

// More of a resource never allows more blocks, so the edge can be found by halving.
template <class Enough>
std::optional<int> most_with(const Architecture& a, Block block, int Block::* resource,
                             Enough enough) {
  constexpr int past_every_limit = 1 << 23;
  const auto amounts = std::views::iota(least_of(resource), past_every_limit);
  const auto edge = std::ranges::partition_point(amounts, [&](int amount) {
    block.*resource = amount;
    return enough(occupancy(a, block));
  });
  return edge == amounts.begin() ? std::nullopt : std::optional(*(edge - 1));
}

Remedy joint_remedy(const Architecture& a, Block block, int blocks) {
  Remedy remedy;
  for (const Resource& resource : resources_of(a, block)) {
    const std::optional<int> most = most_with(a, block, resource.field, [&](const Occupancy& fit) {
      return fit.blocks_allowed_by(resource.limit) >= blocks &&
             fit.blocks_allowed_by(Limit::block_size) > 0;
    });
    // If no amount is enough, another resource shares the limit, and its turn is still to come.
    const int to = std::min(block.*resource.field, most.value_or(least_of(resource.field)));
    if (to != block.*resource.field) remedy.push_back({resource.name, block.*resource.field, to});
    block.*resource.field = to;
  }
  return occupancy(a, block).active_blocks_per_sm >= blocks ? remedy : Remedy();
}

}  // namespace

std::optional<int> most_that_keeps(const Architecture& architecture, Block block,
                                   int Block::* resource, int blocks) {
  return most_with(architecture, block, resource, [&](const Occupancy& fit) {
    return fit.active_blocks_per_sm >= std::max(blocks, 1);
  });
}

Block SharedFormulas::resized(Block block, int threads) const {
  block.threads = threads;
  if (dynamic_bytes) block.dynamic_shared_bytes = dynamic_bytes(threads);
  if (static_bytes) block.static_shared_bytes = static_bytes(threads);
  return block;
}

std::vector<BlockSizeChoice> sweep_block_sizes(const Architecture& architecture, Block block,
                                               const SharedFormulas& shared) {
  const int most = std::min(architecture.max_threads_per_block,
                            block.max_threads > 0 ? block.max_threads : unlimited);
  std::vector<BlockSizeChoice> choices;
  for (block.threads = 0; block.threads < most;) {
    block = shared.resized(block, std::min(most, block.threads + architecture.warp_size));
    choices.push_back({block.threads, block.dynamic_shared_bytes, occupancy(architecture, block)});
  }
  return choices;
}

std::optional<BlockSizeChoice> best_block_size(const Architecture& architecture, const Block& block,
                                               const SharedFormulas& shared) {
  std::optional<BlockSizeChoice> best;
  int most_threads = 1;
  for (const BlockSizeChoice& choice : sweep_block_sizes(architecture, block, shared)) {
    if (choice.threads * choice.occupancy.active_blocks_per_sm < most_threads) continue;
    most_threads = choice.threads * choice.occupancy.active_blocks_per_sm;
    best = choice;
  }
  return best;
}

std::vector<Remedy> ways_to_keep(const Architecture& architecture, const Block& block, int blocks) {
  std::vector<Remedy> ways;
  if (occupancy(architecture, block).active_blocks_per_sm >= blocks) return ways;
  for (const Resource& resource : resources_of(architecture, block)) {
    if (const auto most = most_that_keeps(architecture, block, resource.field, blocks)) {
      ways.push_back({{resource.name, block.*resource.field, *most}});
    }
  }
  if (!ways.empty()) return ways;
  const Remedy joint = joint_remedy(architecture, block, blocks);
  return joint.empty() ? ways : std::vector<Remedy>{joint};
}

std::vector<Cliff> cliffs(const Architecture& architecture, const Block& block) {
  const int blocks = occupancy(architecture, block).active_blocks_per_sm;
  std::vector<Cliff> found;
  for (const Resource& resource : resources_of(architecture, block)) {
    const std::optional<int> most = most_that_keeps(architecture, block, resource.field, blocks);
    if (blocks == 0 || !most) continue;
    Block beyond = block;
    beyond.*resource.field = *most + 1;
    found.push_back({resource.name, block.*resource.field, *most,
                     occupancy(architecture, beyond).active_blocks_per_sm});
  }
  return found;
}

}  // namespace tune
