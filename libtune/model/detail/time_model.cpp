#include <libtune/model/detail/time_model.hpp>

namespace tune::model {
namespace {

Formula squared(Formula x) { return x * x; }

// The larger, where one is far larger; a fifth more than either, where they are equal.
Formula nearly_max(Formula a, Formula b) {
  return sqrt(sqrt(squared(squared(a)) + squared(squared(b))));
}

// Fitted: how much of the lesser of a wave's two limits, and of the tail, a deep pipeline hides.
constexpr double pipelined_overlap = 0.5;

// The share of a step's wait for memory that its stages do not hide.
Formula exposed_share(const BlockCost& block) { return 1 / squared(block.stages); }

// What bounds the time of the blocks on one SM.
struct BlockTimes {
  // With enough blocks resident, what each costs the SM.
  Formula throughput_cycles;
  // What one takes however few there are.
  Formula alone_cycles;
};

// A declared block's warps are taken to go in step, so alone it waits for all that its stages do
// not hide.
BlockTimes declared_times(const BlockCost& block, const LaunchFormulas& launch,
                          const Architecture& a, const ModelConstants& constants,
                          Formula memory_cycles, Formula latency_cycles) {
  // It may leave sub-partitions empty.
  const Formula warps_per_partition = ceil(launch.warps / a.sub_partitions);
  const Formula partitions_per_warp = a.sub_partitions / launch.warps;
  const Formula unevenness = warps_per_partition * partitions_per_warp;
  // A warp issues its own instructions in turn with its waits; only other warps can overlap them.
  const Formula waits_cycles = max(block.tensor_cycles * unevenness, memory_cycles);
  const Formula busy_cycles = max(waits_cycles + block.issue_cycles * partitions_per_warp,
                                  max(block.issue_cycles * unevenness, block.chain_cycles));
  const Formula port_cycles = block.l2_bytes * (1 / a.l2_port_bytes_per_cycle);
  const Formula unpipelined_cycles =
      busy_cycles + port_cycles * constants.transfer_share + block.round_trips * latency_cycles;
  const Formula exposed = exposed_share(block);
  const Formula loop_cycles =
      exposed.range().low == 1
          ? unpipelined_cycles
          : sqrt(squared(busy_cycles) * (1 - exposed) + squared(unpipelined_cycles) * exposed);
  return {max(max(block.issue_cycles, block.tensor_cycles), memory_cycles),
          loop_cycles + (block.barriers * constants.barrier_cycles + latency_cycles)};
}

// The analyser has followed one warp through all its waits.
BlockTimes analysed_times(const BlockCost& block, const LaunchFormulas& launch,
                          const Architecture& a, const ModelConstants& constants,
                          Formula memory_cycles, Formula latency_cycles) {
  const Formula warps = launch.warps * min(launch.blocks_per_sm, launch.busiest_sm_blocks);
  const Formula unevenness = ceil(warps / a.sub_partitions) * a.sub_partitions / warps;
  return {nearly_max(max(block.issue_cycles, block.tensor_cycles) * unevenness, memory_cycles),
          block.chain_cycles + (block.round_trips / block.stages + 1) * latency_cycles +
              block.barriers * constants.barrier_cycles};
}

}  // namespace

Score estimated_time(const BlockCost& block, const LaunchFormulas& launch, const Device& device,
                     const ModelConstants& constants, bool is_analysed, Inputs& inputs) {
  const Architecture& a = device.architecture;
  const Formula port_cycles = block.l2_bytes * (1 / a.l2_port_bytes_per_cycle);
  const Formula memory_cycles =
      max(a.l1_shares_shared_pipe ? block.l1_cycles + block.shared_cycles
                                  : max(block.l1_cycles, block.shared_cycles),
          port_cycles);
  const Formula l2_traffic_bytes = block.l2_bytes * launch.grid_blocks;
  const Formula miss_share = min(block.dram_bytes / max(l2_traffic_bytes, 1), 1);
  const Formula latency_cycles =
      miss_share * (constants.loaded_latency * (a.dram_latency_cycles - a.l2_latency_cycles)) +
      constants.loaded_latency * a.l2_latency_cycles;
  const BlockTimes times = (is_analysed ? analysed_times : declared_times)(
      block, launch, a, constants, memory_cycles, latency_cycles);
  const Formula throughput_cycles = times.throughput_cycles;
  const Formula alone_cycles = times.alone_cycles;

  // Two limits that are close both cost something, since neither overlaps the other perfectly. The
  // root of the sum of squares says so, and tends to the larger where they are far apart. A block
  // that loads ahead goes on working while it waits, so the two overlap better.
  const Formula overlap = (1 - exposed_share(block)) * pipelined_overlap;
  const auto overlapped = [&](Formula busy_squared, Formula alone_squared) {
    if (overlap.range().high == 0) return busy_squared + alone_squared;
    return max(busy_squared, alone_squared) + min(busy_squared, alone_squared) * (1 - overlap);
  };
  const auto wave_cycles = [&](Formula blocks) {
    return sqrt(overlapped(squared(blocks * throughput_cycles), squared(alone_cycles)));
  };
  const Formula full_wave_cycles = wave_cycles(launch.blocks_per_sm);
  const Formula last_wave_cycles = wave_cycles(launch.last_blocks_per_sm);
  // The blocks of one wave start and end together. Over the next they drift apart, and SMs then
  // idle while the last ones finish.
  const Formula drift = clamp(launch.grid_blocks * (1 / launch.resident_blocks), 1, 2) - 1;
  const Formula tail_cycles = drift *
                              (is_analysed ? max(alone_cycles, throughput_cycles) : alone_cycles) *
                              ((1 - overlap) * constants.tail_share);
  const Formula l2_cycles = l2_traffic_bytes * (1 / (a.l2_bytes_per_sm_cycle * device.sm_count));
  const Formula dram_cycles =
      block.dram_bytes * (device.boost_mhz / (1e3 * device.memory_bandwidth_gbs));

  const double ms_per_cycle = 1e-3 / device.boost_mhz;
  const Formula busiest_sm_ms = launch.busiest_sm_blocks * ms_per_cycle;
  const Formula memory_squared = squared(l2_cycles) + squared(dram_cycles);
  const Formula on_sms_cycles =
      launch.full_waves * full_wave_cycles + (last_wave_cycles + tail_cycles);
  Formula chip_squared = squared(on_sms_cycles) + memory_squared;
  if (is_analysed) chip_squared = chip_squared + squared(block.atomic_cycles);
  const LastStep last_step{ms_per_cycle, constants.launch_overhead_ms};
  Score score{last_step.time_ms(chip_squared),
              {{"issue", block.issue_cycles * busiest_sm_ms},
               {"tensor", block.tensor_cycles * busiest_sm_ms},
               {"shared_memory", block.shared_cycles * busiest_sm_ms},
               {"l1", block.l1_cycles * busiest_sm_ms},
               {"l2", max(l2_cycles * ms_per_cycle, port_cycles * busiest_sm_ms)},
               {"dram", dram_cycles * ms_per_cycle},
               // Only what a lone block takes beyond its busiest unit, which is listed above.
               {"latency",
                max(alone_cycles - throughput_cycles, 0) * (launch.full_waves + 1) * ms_per_cycle},
               {"tail", tail_cycles * ms_per_cycle},
               {"launch", inputs.number(constants.launch_overhead_ms)}}};
  // However the blocks fall into waves, the busiest SM does the work of all, and waits in each
  // wave.
  const Formula waits_cycles = (launch.full_waves + 1) * alone_cycles;
  const Formula works_cycles = launch.busiest_sm_blocks * throughput_cycles;
  const Formula least_cycles =
      sqrt(overlapped(squared(works_cycles), squared(waits_cycles))) + tail_cycles;
  score.floor = last_step.time_ms(squared(least_cycles) + memory_squared) * Score::rounding;
  score.unfinished.emplace(last_step, chip_squared);
  if (is_analysed) score.parts.emplace_back("atomics", block.atomic_cycles * ms_per_cycle);
  return score;
}

}  // namespace tune::model
