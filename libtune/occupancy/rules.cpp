#include <libtune/occupancy/rules.hpp>

#include <libtune/occupancy/occupancy.hpp>

#include <algorithm>

namespace tune::rules {

int warps_of(const Architecture& a, int threads) {
  return static_cast<int>(divide_up(std::max(threads, 1), a.warp_size));
}

int by_block_size(const Architecture& a, int threads, int max_threads) {
  const bool within_bounds = max_threads == 0 || threads <= max_threads;
  return threads >= 1 && threads <= a.max_threads_per_block && within_bounds ? unlimited : 0;
}

int by_warps(const Architecture& a, int warps) { return a.max_warps_per_sm / warps; }

int combined_registers(const Architecture& a, int registers, int accumulators) {
  if (registers > a.max_registers_per_thread || accumulators > a.max_accumulators_per_thread)
    return unlimited;
  if (accumulators == 0 || a.accumulator_alignment == 0) return std::max(registers, accumulators);
  return static_cast<int>(round_up(registers, a.accumulator_alignment)) + accumulators;
}

std::int64_t registers_per_warp(const Architecture& a, int combined) {
  return round_up(std::int64_t{combined} * a.warp_size, a.register_unit_per_warp);
}

std::int64_t checked_registers(const Architecture& a, int warps, int combined) {
  return registers_per_warp(a, combined) * round_up(warps, a.launch_check_warps);
}

int by_registers(const Architecture& a, int warps, int combined) {
  if (combined == 0) return unlimited;
  if (combined == unlimited || checked_registers(a, warps, combined) > a.registers_per_block)
    return 0;
  // A warp's registers lie within one sub-partition's share of the file.
  const auto per_partition =
      a.registers_per_sm / a.sub_partitions / registers_per_warp(a, combined);
  return static_cast<int>(per_partition) * a.sub_partitions / warps;
}

int by_scalar_registers(const Architecture& a, int warps, int scalar_registers) {
  if (scalar_registers > a.max_scalar_registers) return 0;
  const auto lost = static_cast<int>(std::ranges::count_if(
      a.scalar_register_steps, [&](int step) { return scalar_registers > step; }));
  return lost == 0 ? unlimited : std::max(0, a.max_warps_per_sm - lost * a.sub_partitions) / warps;
}

std::int64_t allocated_shared_bytes(const Architecture& a, std::int64_t bytes) {
  return round_up(bytes + a.reserved_shared_bytes_per_block, a.shared_unit_bytes);
}

int shared_bytes_on_sm(const Architecture& a, std::int64_t allocated_bytes, int carveout) {
  if (carveout < 0) return a.shared_bytes_per_sm;
  const std::int64_t wanted =
      std::max(allocated_bytes, std::int64_t{carveout} * a.shared_bytes_per_sm / 100);
  for (const int step_kib : a.carveout_steps_kib) {
    if (step_kib * std::int64_t{1024} >= wanted) return step_kib * 1024;
  }
  return a.shared_bytes_per_sm;
}

int by_shared_memory(const Architecture& a, std::int64_t bytes, int carveout, bool opt_in) {
  if (bytes > (opt_in ? a.shared_bytes_per_block_opt_in : a.shared_bytes_per_block)) return 0;
  const std::int64_t allocated = allocated_shared_bytes(a, bytes);
  return allocated == 0 ? unlimited
                        : shared_bytes_on_sm(a, allocated, carveout) / static_cast<int>(allocated);
}

int by_barriers(const Architecture& a, int warps, int barriers) {
  if (barriers > a.max_barriers_per_block) return 0;
  const int held = !a.one_barrier_per_block ? barriers : warps > 1 ? 1 : 0;
  return held == 0 || a.barriers_per_sm == 0 ? unlimited : a.barriers_per_sm / held;
}

int by_tensor_memory(const Architecture& a, int columns) {
  return columns <= 0 || a.tensor_memory_columns == 0 ? unlimited
                                                      : a.tensor_memory_columns / columns;
}

}  // namespace tune::rules
