#include <libtune/occupancy/occupancy.hpp>

#include <libtune/base/error.hpp>
#include <libtune/occupancy/rules.hpp>

#include <algorithm>
#include <ostream>

namespace tune {

std::string_view to_string(Limit limit) {
  constexpr std::array<std::string_view, limit_count> names{
      "block_size",    "warps",  "registers", "scalar_registers", "shared_memory", "barriers",
      "tensor_memory", "blocks", "grid",      "cluster"};
  return names[static_cast<std::size_t>(limit)];
}

std::vector<Limit> Occupancy::limiters() const {
  std::vector<Limit> tied;
  for (std::size_t i = 0; i < limit_count; ++i) {
    if (blocks_by_limit[i] == active_blocks_per_sm) tied.push_back(static_cast<Limit>(i));
  }
  return tied;
}

Occupancy occupancy(const Architecture& architecture, const Block& block) {
  const Architecture& a = architecture;
  if (a.warp_size == 0) throw Error("the architecture is empty; take one from find_device()");
  if (std::min({block.registers, block.static_shared_bytes, block.dynamic_shared_bytes,
                block.barriers, block.max_threads, block.accumulator_registers,
                block.scalar_registers}) < 0) {
    throw Error(
        "a block's registers, shared memory, barriers and launch bounds cannot be negative");
  }
  if (block.carveout < -1 || block.carveout > 100) {
    throw Error("the carve-out must be from 0 to 100, or -1 for the default, not " +
                std::to_string(block.carveout));
  }
  const int warps = rules::warps_of(a, block.threads);
  const std::int64_t shared_bytes =
      std::int64_t{block.static_shared_bytes} + block.dynamic_shared_bytes;
  Occupancy result{.max_warps_per_sm = a.max_warps_per_sm,
                   .needs_opt_in = shared_bytes > a.shared_bytes_per_block};
  result.blocks_by_limit.fill(unlimited);
  const auto allow = [&](Limit limit, int blocks) {
    result.blocks_by_limit[static_cast<std::size_t>(limit)] = blocks;
  };
  allow(Limit::block_size, rules::by_block_size(a, block.threads, block.max_threads));
  allow(Limit::warps, rules::by_warps(a, warps));
  allow(Limit::registers,
        rules::by_registers(
            a, warps, rules::combined_registers(a, block.registers, block.accumulator_registers)));
  allow(Limit::scalar_registers, rules::by_scalar_registers(a, warps, block.scalar_registers));
  // Opting in raises the limit for dynamic memory only.
  allow(Limit::shared_memory,
        block.static_shared_bytes > a.shared_bytes_per_block
            ? 0
            : rules::by_shared_memory(a, shared_bytes, block.carveout, block.opt_in));
  allow(Limit::barriers, rules::by_barriers(a, warps, block.barriers));
  allow(Limit::tensor_memory, rules::by_tensor_memory(a, block.tensor_memory_columns));
  allow(Limit::blocks, a.max_blocks_per_sm);
  result.active_blocks_per_sm = std::ranges::min(result.blocks_by_limit);
  result.active_warps_per_sm = result.active_blocks_per_sm * warps;
  result.occupancy = static_cast<double>(result.active_warps_per_sm) / a.max_warps_per_sm;
  return result;
}

std::ostream& operator<<(std::ostream& out, const Occupancy& occupancy) {
  return out << occupancy.active_blocks_per_sm << " blocks per SM, "
             << occupancy.active_warps_per_sm << " of " << occupancy.max_warps_per_sm << " warps";
}

}  // namespace tune
