#include <libtune/occupancy/launch.hpp>

#include <libtune/occupancy/rules.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace tune {
namespace {

int capped_volume(const Dimensions& d) {
  return std::ranges::min(d) < 1 ? 0 : static_cast<int>(std::min<double>(volume(d), INT32_MAX));
}

// Adds a refusal if the demand is past the capacity.
bool refuse_above(std::vector<Refusal>& refusals, Limit limit, const std::string& resource,
                  std::int64_t demand, std::int64_t capacity, const std::string& remark = "") {
  if (demand <= capacity) return false;
  refusals.push_back(
      {limit, resource, demand, capacity,
       fmt::format("{}: {}, and the limit is {}{}", resource, demand, capacity, remark)});
  return true;
}

void refuse_empty(std::vector<Refusal>& refusals, Limit limit, const char* what,
                  const Dimensions& d) {
  const std::int64_t least = std::ranges::min(d);
  if (least < 1)
    refusals.push_back({limit, what, least, 1,
                        fmt::format("{} has a dimension of {}, and the least is 1", what, least)});
}

std::vector<Refusal> block_refusals(const Architecture& a, const Block& block) {
  std::vector<Refusal> found;
  const bool bounded = block.max_threads > 0 && block.max_threads < a.max_threads_per_block;
  refuse_above(found, Limit::block_size, "threads per block", block.threads,
               bounded ? block.max_threads : a.max_threads_per_block,
               bounded ? " (the launch bounds)" : "");
  const int warps = rules::warps_of(a, block.threads);
  if (found.empty()) refuse_above(found, Limit::warps, "warps per SM", warps, a.max_warps_per_sm);
  if (!refuse_above(found, Limit::registers, "registers per thread", block.registers,
                    a.max_registers_per_thread) &&
      !refuse_above(found, Limit::registers, "accumulator registers per thread",
                    block.accumulator_registers, a.max_accumulators_per_thread)) {
    const int combined = rules::combined_registers(a, block.registers, block.accumulator_registers);
    refuse_above(
        found, Limit::registers, "registers per block",
        rules::checked_registers(a, warps, combined),
        std::min(a.registers_per_block, a.registers_per_sm),
        fmt::format(" (allocated as {} warps of {})", rules::round_up(warps, a.launch_check_warps),
                    rules::registers_per_warp(a, combined)));
  }
  refuse_above(found, Limit::scalar_registers, "scalar registers per warp", block.scalar_registers,
               a.max_scalar_registers);
  if (!refuse_above(found, Limit::shared_memory, "static shared bytes per block",
                    block.static_shared_bytes, a.shared_bytes_per_block)) {
    const bool could_opt_in =
        !block.opt_in && a.shared_bytes_per_block_opt_in > a.shared_bytes_per_block;
    refuse_above(found, Limit::shared_memory, "shared bytes per block",
                 std::int64_t{block.static_shared_bytes} + block.dynamic_shared_bytes,
                 block.opt_in ? a.shared_bytes_per_block_opt_in : a.shared_bytes_per_block,
                 could_opt_in ? " without the opt-in" : "");
  }
  refuse_above(found, Limit::barriers, "barriers per block", block.barriers,
               a.max_barriers_per_block);
  if (a.tensor_memory_columns > 0)
    refuse_above(found, Limit::tensor_memory, "columns of tensor memory",
                 block.tensor_memory_columns, a.tensor_memory_columns);
  return found;
}

int largest_cluster(const Device& device, const Block& block) {
  const Architecture& a = device.architecture;
  int size = std::max(1, block.opt_in ? a.max_cluster_non_portable : a.max_cluster_portable);
  const GpcLayout layout = gpc_layout(device);
  while (size > 1 && resident_clusters(device, layout, 1, size) == 0) --size;
  return size;
}

// Adds the refusals that concern shapes, and returns the changes that would lift them.
Remedy check_shapes(const Device& device, const Launch& launch, std::vector<Refusal>& refusals) {
  const Architecture& a = device.architecture;
  Remedy changes;
  refuse_empty(refusals, Limit::block_size, "the block", launch.block);
  refuse_empty(refusals, Limit::cluster, "the cluster", launch.cluster);
  if (refuse_above(refusals, Limit::block_size, "threads in the block's z", launch.block[2],
                   a.max_block_z)) {
    changes.push_back({"block_z", launch.block[2], a.max_block_z});
  }
  const int cluster = capped_volume(launch.cluster);
  const int most = cluster > 1 ? largest_cluster(device, launch.resources) : 1;
  const bool too_large =
      refuse_above(refusals, Limit::cluster, "blocks per cluster", cluster, most,
                   a.max_cluster_portable == 0 ? " (" + a.name + " has no clusters)" : "");
  if (too_large) changes.push_back({"cluster", cluster, most});
  if (!launch.grid) return changes;
  refuse_empty(refusals, Limit::grid, "the grid", *launch.grid);
  for (std::size_t i = 0; i < 3; ++i) {
    const std::string axis(1, "xyz"[i]);
    const std::int64_t size = (*launch.grid)[i];
    const std::int64_t limit = i == 0 ? a.max_grid_x : a.max_grid_yz;
    const std::int64_t step = too_large || cluster == 0 ? 1 : launch.cluster[i];
    if (refuse_above(refusals, Limit::grid, "blocks in the grid's " + axis, size, limit)) {
      changes.push_back({"grid_" + axis, size, limit / step * step});
    } else if (size > 0 && size % step != 0) {
      refusals.push_back(
          {Limit::cluster, "blocks in the grid's " + axis, size, size / step * step,
           fmt::format("the grid's {} is {}, which is not a multiple of the cluster's {}", axis,
                       size, step)});
      changes.push_back({"grid_" + axis, size, rules::round_up(size, step)});
    }
  }
  return changes;
}

}  // namespace

LaunchReport examine(const Device& device, Launch launch, bool advise) {
  const Architecture& a = device.architecture;
  launch.resources.threads = capped_volume(launch.block);
  if (launch.grid || (launch.cluster != one_by_one && a.max_cluster_portable > 0))
    require_sm_count(device);
  const Block& block = launch.resources;
  LaunchReport report{
      .launch = launch, .occupancy = occupancy(a, block), .refusals = block_refusals(a, block)};
  const Remedy shape_changes = check_shapes(device, launch, report.refusals);
  if (report.refusals.empty()) {
    if (advise) report.cliffs = cliffs(a, block);
    if (advise) report.remedies = ways_to_keep(a, block, report.occupancy.active_blocks_per_sm + 1);
    if (device.sm_count > 0) report.fit = cluster_fit(device, block, capped_volume(launch.cluster));
    if (report.fit && launch.grid)
      report.waves = waves(volume(*launch.grid), report.fit->resident_blocks());
    return report;
  }
  std::ranges::stable_sort(report.refusals, {}, &Refusal::limit);
  if (advise && block.threads > 0) report.remedies = ways_to_keep(a, block, 1);
  if (report.remedies.empty() && !shape_changes.empty()) report.remedies.emplace_back();
  for (Remedy& remedy : report.remedies)
    remedy.insert(remedy.end(), shape_changes.begin(), shape_changes.end());
  for (const Refusal& refusal : report.refusals)
    report.occupancy.blocks_by_limit[static_cast<std::size_t>(refusal.limit)] = 0;
  report.occupancy.active_blocks_per_sm = report.occupancy.active_warps_per_sm = 0;
  report.occupancy.occupancy = 0;
  return report;
}

}  // namespace tune
