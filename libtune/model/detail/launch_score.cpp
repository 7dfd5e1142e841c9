#include <libtune/model/detail/launch_score.hpp>

namespace tune::model {

Score launch_score(const LaunchFormulas& launch, const Device& device) {
  // Documented: a warp can issue a dependent arithmetic instruction every four cycles, so a
  // scheduler needs four warps to stay busy (CUDA Programming Guide, "Multiprocessor Level").
  // Assumed: each 32 registers of a thread hold one independent chain, which does a warp's part.
  constexpr double warps_to_fill_a_scheduler = 4;
  constexpr double registers_for_a_chain = 32;
  const Architecture& a = device.architecture;
  const Formula registers =
      launch.resources[resource_index("registers")].value_or(launch.threads.lift(0));
  const Formula chains =
      clamp(registers * (1 / registers_for_a_chain), 1, warps_to_fill_a_scheduler);
  const Formula warps_to_fill = warps_to_fill_a_scheduler * a.sub_partitions / chains;
  // A wave takes as long as its warps need to issue, and no less than one warp's own latency.
  const auto wave_time = [&](Formula blocks) { return max(blocks * launch.warps, warps_to_fill); };
  const Formula time =
      launch.full_waves * wave_time(launch.blocks_per_sm) + wave_time(launch.last_blocks_per_sm);
  const Formula busiest = launch.full_waves * launch.blocks_per_sm + launch.last_blocks_per_sm;
  return {time * (a.warp_size * device.sm_count) / (launch.grid_blocks * launch.threads),
          {{"uneven_waves", busiest * device.sm_count / launch.grid_blocks},
           {"idle_lanes", launch.warps * a.warp_size / launch.threads},
           {"exposed_latency", time / (busiest * launch.warps)}}};
}

}  // namespace tune::model
