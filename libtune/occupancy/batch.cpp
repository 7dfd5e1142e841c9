#include <libtune/occupancy/batch.hpp>

#include <libtune/base/error.hpp>
#include <libtune/occupancy/detail/tables.hpp>
#include <libtune/occupancy/occupancy.hpp>
#include <libtune/occupancy/rules.hpp>

#include <algorithm>
#include <bit>

namespace tune {
namespace {

// Steps as wide as a power of two allows, such that no rule changes its answer within a step.
OccupancyTables::Scale scale_for(int boundaries, int most) {
  const int shift = std::countr_zero(static_cast<unsigned>(boundaries));
  return {shift, static_cast<int>(rules::divide_up(most, 1 << shift)) + 2};
}

std::int32_t verdict(Limit limit, int blocks) { return blocks == 0 ? refusal(limit) : blocks; }

// A table over [0, size) by block size. `entry` takes the index and the block's warps.
template <class Entry>
std::vector<std::int32_t> by_block_size(const OccupancyTables& t, int size, Entry entry) {
  std::vector<std::int32_t> table;
  table.reserve(static_cast<std::size_t>(size) * static_cast<std::size_t>(t.threads.size));
  for (int index = 0; index < size; ++index) {
    for (int warps = 0; warps < t.threads.size; ++warps) {
      const bool allowed = rules::by_block_size(t.architecture, warps << t.threads.shift, 0) != 0;
      table.push_back(allowed ? entry(index, warps) : refusal(Limit::block_size));
    }
  }
  return table;
}

void add_shared_table(const OccupancyTables& t, int carveout, std::vector<std::int32_t>& table) {
  for (std::int64_t step = 0; step < t.shared_bytes.size; ++step) {
    table.push_back(verdict(
        Limit::shared_memory,
        rules::by_shared_memory(t.architecture, step << t.shared_bytes.shift, carveout, t.opt_in)));
  }
}

void fill_rest(OccupancyTables& t) {
  const Architecture& a = t.architecture;
  t.by_barriers = by_block_size(t, a.max_barriers_per_block + 2, [&](int barriers, int warps) {
    return verdict(Limit::barriers, rules::by_barriers(a, warps, barriers));
  });
  t.by_scalar_registers = by_block_size(t, a.max_scalar_registers + 2, [&](int scalars, int warps) {
    return verdict(Limit::scalar_registers, rules::by_scalar_registers(a, warps, scalars));
  });
  for (int carveout = -1; carveout <= 100; ++carveout) {
    if (carveout <= 0 || rules::shared_bytes_on_sm(a, 0, carveout) !=
                             rules::shared_bytes_on_sm(a, 0, carveout - 1)) {
      add_shared_table(t, carveout, t.by_carved_shared);
    }
    t.carveout_offsets.push_back(static_cast<std::int32_t>(t.by_carved_shared.size()) -
                                 t.shared_bytes.size);
  }
}

int most_combined_registers(const Architecture& a) {
  return rules::combined_registers(a, a.max_registers_per_thread, a.max_accumulators_per_thread);
}

}  // namespace

BatchOccupancy::BatchOccupancy(const Architecture& architecture, bool opt_in)
    : tables_(std::make_shared<OccupancyTables>()) {
  OccupancyTables& t = *tables_;
  const Architecture& a = architecture;
  occupancy(a, {});  // throws for an empty architecture
  t.architecture = a;
  t.opt_in = opt_in;
  t.threads = scale_for(a.warp_size, a.max_threads_per_block);
  t.registers = scale_for(a.register_unit_per_warp / a.warp_size, most_combined_registers(a));
  t.shared_bytes = scale_for(a.shared_unit_bytes | a.reserved_shared_bytes_per_block |
                                 a.shared_bytes_per_block | a.shared_bytes_per_block_opt_in,
                             a.shared_bytes_per_block_opt_in);
  // The default barrier is folded in. A device file must have one for each of its blocks, so this
  // does not hold back a block that uses none.
  t.by_registers = by_block_size(t, t.registers.size, [&](int step, int warps) {
    const int registers = step + 1 < t.registers.size ? step << t.registers.shift : unlimited;
    return std::min({verdict(Limit::warps, rules::by_warps(a, warps)),
                     verdict(Limit::registers, rules::by_registers(a, warps, registers)),
                     rules::by_barriers(a, warps, 1), a.max_blocks_per_sm});
  });
  add_shared_table(t, -1, t.by_shared);
  for (int columns = 0; columns <= a.tensor_memory_columns + 1; ++columns)
    t.by_tensor_memory.push_back(
        verdict(Limit::tensor_memory, rules::by_tensor_memory(a, columns)));
}

void BatchOccupancy::look_up(const BlockColumns& columns, std::span<std::int32_t> blocks,
                             std::int32_t least) const {
  const BlockColumns& c = columns;
  const auto all_fit = [&](const auto&... each) {
    return ((each.empty() || each.size() == blocks.size()) && ...);
  };
  if (!all_fit(c.threads, c.registers, c.static_shared_bytes, c.dynamic_shared_bytes, c.barriers,
               c.carveout, c.max_threads, c.accumulator_registers, c.scalar_registers,
               c.tensor_memory_columns))
    throw Error("the columns must have one length");
  if (!c.barriers.empty() || !c.carveout.empty() || !c.scalar_registers.empty()) {
    std::call_once(tables_->rest_filled, fill_rest, *tables_);
  }
  const Architecture& a = tables_->architecture;
  if (!c.accumulator_registers.empty()) {
    std::vector<std::int32_t> combined(blocks.size());
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      combined[i] =
          rules::combined_registers(a, c.registers.empty() ? 0 : std::max(c.registers[i], 0),
                                    std::max(c.accumulator_registers[i], 0));
    }
    BlockColumns with_combined = columns;
    with_combined.registers = combined;
    return look_up_blocks(*tables_, with_combined, most_combined_registers(a), least, blocks);
  }
  look_up_blocks(*tables_, columns, a.max_registers_per_thread, least, blocks);
}

void BatchOccupancy::active_blocks(const BlockColumns& columns,
                                   std::span<std::int32_t> blocks) const {
  look_up(columns, blocks, 0);
}

void BatchOccupancy::verdicts(const BlockColumns& columns, std::span<std::int32_t> blocks) const {
  look_up(columns, blocks, INT32_MIN);
}

}  // namespace tune
