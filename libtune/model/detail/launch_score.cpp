#include <libtune/model/detail/launch_score.hpp>

namespace tune::model {

Formula launch_score(const Launch& launch, const Device& device) {
  // Documented: a warp can issue a dependent arithmetic instruction every four cycles, so a
  // scheduler needs four warps to stay busy (CUDA Programming Guide, "Multiprocessor Level").
  constexpr double warps_to_fill_a_scheduler = 4;
  const Architecture& a = device.architecture;
  const double warps_to_fill = warps_to_fill_a_scheduler * a.sub_partitions;
  // A wave takes as long as its warps need to issue, and no less than one warp's own latency.
  const auto wave_time = [&](Formula blocks) { return max(blocks * launch.warps, warps_to_fill); };
  const Formula time =
      launch.full_waves * wave_time(launch.blocks_per_sm) + wave_time(launch.last_blocks_per_sm);
  return time * (a.warp_size * device.sm_count) / (launch.grid_blocks * launch.threads);
}

}  // namespace tune::model
