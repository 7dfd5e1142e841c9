#pragma once

#include <libtune/device/architecture.hpp>

#include <cstdint>
#include <memory>
#include <span>

namespace tune {

/// The fields of many Blocks, a column each. An empty column stands for Block's default, and a
/// negative entry for zero or, as a carve-out, for the default.
struct BlockColumns {
  std::span<const std::int32_t> threads{};
  std::span<const std::int32_t> registers{};
  std::span<const std::int32_t> static_shared_bytes{};
  std::span<const std::int32_t> dynamic_shared_bytes{};
  std::span<const std::int32_t> barriers{};
  std::span<const std::int32_t> carveout{};
  std::span<const std::int32_t> max_threads{};
  std::span<const std::int32_t> accumulator_registers{};
  std::span<const std::int32_t> scalar_registers{};
  std::span<const std::int32_t> tensor_memory_columns{};
};

struct OccupancyTables;

/// Blocks per SM for many blocks at once, looked up with vector instructions in tables that the
/// scalar rules fill. Making one takes some microseconds; it can be used from many threads.
class BatchOccupancy {
 public:
  explicit BatchOccupancy(const Architecture& architecture, bool opt_in = true);

  /// Each column that is not empty must be as long as `blocks`.
  void active_blocks(const BlockColumns& columns, std::span<std::int32_t> blocks) const;
  /// The same, with refusal(limit) in place of zero.
  void verdicts(const BlockColumns& columns, std::span<std::int32_t> blocks) const;

 private:
  void look_up(const BlockColumns& columns, std::span<std::int32_t> blocks,
               std::int32_t least) const;

  std::shared_ptr<OccupancyTables> tables_;
};

}  // namespace tune
