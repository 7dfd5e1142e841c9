#include <libtune/occupancy/detail/tables.hpp>

#include <libtune/base/dispatch.hpp>
#include <libtune/occupancy/occupancy.hpp>

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "libtune/occupancy/detail/tables.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tune::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Column = std::span<const std::int32_t>;
// Past every limit, and safe to add to itself.
constexpr std::int32_t huge = 1 << 29;
constexpr std::size_t chunk_rows = 256;

// Some rows of the columns. Their places in a table are worked out in vectors, and then read one by
// one, which beats the gather instructions on current processors.
struct Chunk {
  std::size_t first = 0;
  std::size_t size = 0;

  template <class Compute>
  HWY_INLINE void compute(std::int32_t* out, Compute of_row) const {
    const hn::ScalableTag<std::int32_t> many;
    const hn::CappedTag<std::int32_t, 1> one;
    std::size_t i = 0;
    for (; i + hn::Lanes(many) <= size; i += hn::Lanes(many))
      hn::StoreU(of_row(many, first + i), many, out + i);
    for (; i < size; ++i) hn::StoreU(of_row(one, first + i), one, out + i);
  }
};

template <class D>
HWY_INLINE hn::Vec<D> load(D d, Column column, std::size_t row, std::int32_t most) {
  if (column.empty()) return hn::Zero(d);
  return hn::Min(hn::Max(hn::LoadU(d, &column[row]), hn::Zero(d)), hn::Set(d, most));
}

template <class D>
HWY_INLINE hn::Vec<D> scaled(D d, hn::Vec<D> value, OccupancyTables::Scale scale) {
  const auto index =
      hn::ShiftRightSame(hn::Add(value, hn::Set(d, (1 << scale.shift) - 1)), scale.shift);
  return hn::Min(index, hn::Set(d, scale.size - 1));
}

// The same, or the index for too much where `checked` is above `most`.
template <class D>
HWY_INLINE hn::Vec<D> scaled(D d, hn::Vec<D> value, OccupancyTables::Scale scale,
                             hn::Vec<D> checked, std::int32_t most) {
  return hn::IfThenElse(hn::Gt(checked, hn::Set(d, most)), hn::Set(d, scale.size - 1),
                        scaled(d, value, scale));
}

// The limits that every block has.
void look_up_usual(const OccupancyTables& t, const BlockColumns& c, std::int32_t most_registers,
                   const Chunk chunk, std::int32_t* blocks) {
  std::array<std::int32_t, chunk_rows> by_registers;
  chunk.compute(by_registers.data(),
                [=, threads = c.threads, column = c.registers, thread_scale = t.threads,
                 scale = t.registers](auto d, std::size_t row) HWY_ATTR {
                  const auto registers = load(d, column, row, huge);
                  const auto step = scaled(d, registers, scale, registers, most_registers);
                  const auto warps = scaled(d, load(d, threads, row, huge), thread_scale);
                  return hn::Add(hn::Mul(step, hn::Set(d, thread_scale.size)), warps);
                });
  std::array<std::int32_t, chunk_rows> by_shared;
  chunk.compute(
      by_shared.data(),
      [statics = c.static_shared_bytes, dynamics = c.dynamic_shared_bytes, scale = t.shared_bytes,
       most_static = t.architecture.shared_bytes_per_block](auto d, std::size_t row) HWY_ATTR {
        const auto static_bytes = load(d, statics, row, huge);
        const auto bytes = hn::Add(static_bytes, load(d, dynamics, row, huge));
        return scaled(d, bytes, scale, static_bytes, most_static);
      });
  for (std::size_t i = 0; i < chunk.size && !c.carveout.empty(); ++i) {
    const int choice = std::clamp(c.carveout[chunk.first + i], -1, 100) + 1;
    by_shared[i] += t.carveout_offsets[static_cast<std::size_t>(choice)];
  }
  const std::int32_t* register_table = t.by_registers.data();
  const std::int32_t* shared_table =
      c.carveout.empty() ? t.by_shared.data() : t.by_carved_shared.data();
#pragma GCC unroll 4
  for (std::size_t i = 0; i < chunk.size; ++i)
    blocks[i] = std::min(register_table[by_registers[i]], shared_table[by_shared[i]]);
}

// Lowers the blocks by the limits whose columns are mostly left out.
void apply_rare(const OccupancyTables& t, const BlockColumns& c, const Chunk chunk,
                std::int32_t* blocks) {
  const Architecture& a = t.architecture;
  const auto lower = [&](const std::vector<std::int32_t>& table, auto place) HWY_ATTR {
    std::array<std::int32_t, chunk_rows> places;
    chunk.compute(places.data(), place);
    for (std::size_t i = 0; i < chunk.size; ++i)
      blocks[i] = std::min(blocks[i], table[static_cast<std::size_t>(places[i])]);
  };
  const auto by_warps = [&](Column column, int most) HWY_ATTR {
    return [&, column, most](auto d, std::size_t row) HWY_ATTR {
      return hn::Add(hn::Mul(load(d, column, row, most + 1), hn::Set(d, t.threads.size)),
                     scaled(d, load(d, c.threads, row, huge), t.threads));
    };
  };
  if (!c.barriers.empty()) lower(t.by_barriers, by_warps(c.barriers, a.max_barriers_per_block));
  if (!c.scalar_registers.empty())
    lower(t.by_scalar_registers, by_warps(c.scalar_registers, a.max_scalar_registers));
  if (!c.tensor_memory_columns.empty()) {
    lower(t.by_tensor_memory, [&](auto d, std::size_t row) HWY_ATTR {
      return load(d, c.tensor_memory_columns, row, a.tensor_memory_columns + 1);
    });
  }
  if (c.max_threads.empty()) return;
  chunk.compute(blocks, [&](auto d, std::size_t row) HWY_ATTR {
    const auto bound = load(d, c.max_threads, row, huge);
    const auto is_past =
        hn::And(hn::Gt(bound, hn::Zero(d)), hn::Gt(load(d, c.threads, row, huge), bound));
    return hn::IfThenElse(is_past, hn::Set(d, refusal(Limit::block_size)),
                          hn::LoadU(d, blocks + (row - chunk.first)));
  });
}

void look_up_lanes(const OccupancyTables& tables, const BlockColumns& columns,
                   std::int32_t most_registers, std::int32_t least,
                   std::span<std::int32_t> blocks) {
  for (std::size_t first = 0; first < blocks.size(); first += chunk_rows) {
    const Chunk chunk{first, std::min(chunk_rows, blocks.size() - first)};
    look_up_usual(tables, columns, most_registers, chunk, &blocks[first]);
    apply_rare(tables, columns, chunk, &blocks[first]);
    if (least == INT32_MIN) continue;
    chunk.compute(&blocks[first], [=](auto d, std::size_t row) HWY_ATTR {
      return hn::Max(hn::LoadU(d, &blocks[row]), hn::Set(d, least));
    });
  }
}

}  // namespace tune::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tune {

void look_up_blocks(const OccupancyTables& tables, const BlockColumns& columns,
                    std::int32_t most_registers, std::int32_t least,
                    std::span<std::int32_t> blocks) {
  TUNE_DISPATCH(look_up_lanes)(tables, columns, most_registers, least, blocks);
}

}  // namespace tune
#endif
