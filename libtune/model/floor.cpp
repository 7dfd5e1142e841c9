#include <libtune/model/floor.hpp>

#include <algorithm>

namespace tune {

double floor_ms(const Estimate& estimate, const Device& device) {
  constexpr double margin = 4;
  const Architecture& a = device.architecture;
  if (device.boost_mhz == 0 || estimate.refused_by) return 0;
  // Every warp takes at least one turn of a scheduler.
  const double warps = volume(estimate.grid) * volume(estimate.block) / a.warp_size;
  double least_ms = warps / (device.sm_count * a.sub_partitions) / (device.boost_mhz * 1e3);
  if (!estimate.score_is_time) return least_ms;

  // What fits in L2 may still be there from the run before.
  const double cached_ms = device.l2_mib * (1 << 20) / (device.memory_bandwidth_gbs * 1e6);
  for (const auto& [name, part_ms] : estimate.breakdown) {
    if (name == "issue" || name == "tensor") least_ms = std::max(least_ms, part_ms / margin);
    if (name == "dram" && device.l2_mib > 0)
      least_ms = std::max(least_ms, (part_ms - cached_ms) / margin);
  }
  return least_ms;
}

}  // namespace tune
