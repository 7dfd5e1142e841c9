#include <libtune/occupancy/question.hpp>

#include <algorithm>

namespace tune {

OccupancyAnswer answer(const Device& device, const OccupancyQuestion& question) {
  const Architecture& a = device.architecture;
  Launch launch = question.launch;
  OccupancyAnswer result{
      .device = device, .registers_known = question.registers_known, .is_sweep = question.sweep};
  if (question.advise || question.sweep)
    result.block_sizes = sweep_block_sizes(a, launch.resources, question.shared);
  if (question.sweep) {
    launch.block = {best_block_size(a, launch.resources, question.shared)
                        .value_or(result.block_sizes[0])
                        .threads,
                    1, 1};
  }
  launch.resources = question.shared.resized(
      launch.resources, static_cast<int>(std::clamp<double>(volume(launch.block), 0, INT32_MAX)));
  result.report = examine(device, launch, question.advise);
  if (const auto blocks = question.keep_blocks) {
    const Block& block = result.report.launch.resources;
    result.budget = {*blocks, most_that_keeps(a, block, &Block::registers, *blocks),
                     most_that_keeps(a, block, &Block::dynamic_shared_bytes, *blocks)};
  }
  return result;
}

}  // namespace tune
