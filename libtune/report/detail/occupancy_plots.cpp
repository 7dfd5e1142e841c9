#include <libtune/report/detail/occupancy_plots.hpp>

#include <algorithm>
#include <cmath>

namespace tune::html {
namespace {

// The last value of each step, as one resource goes from nothing to `most`.
std::vector<Point> occupancy_steps(const Architecture& a, Block block, int Block::* resource,
                                   int most, double unit) {
  std::vector<Point> points;
  for (block.*resource = 0; block.*resource <= most; ++(block.*resource)) {
    const Occupancy fit = occupancy(a, block);
    const int edge =
        fit.active_blocks_per_sm == 0
            ? most
            : most_that_keeps(a, block, resource, fit.active_blocks_per_sm).value_or(0);
    block.*resource = std::max(edge, block.*resource);
    points.push_back({block.*resource / unit, 100 * fit.occupancy});
  }
  return points;
}

Plot staircase(const LaunchReport& report) {
  Plot plot{"Waves against grid size", "blocks in the grid", "whole waves"};
  if (!report.fit || report.fit->resident_blocks() == 0) return plot;
  const double whole = report.waves ? report.waves->whole_waves : 0;
  // A long staircase is drawn in fewer, taller steps.
  constexpr double most_steps = 200;
  const double last = std::max(5.0, std::ceil(1.3 * whole));
  const double stride = std::ceil(last / most_steps);
  for (int step = 1; step * stride <= last; ++step)
    plot.points.push_back({step * stride * report.fit->resident_blocks(), step * stride});
  if (report.launch.grid) plot.marks = {{volume(*report.launch.grid), whole}};
  return plot;
}

}  // namespace

std::vector<Plot> occupancy_plots(const Device& device, const LaunchReport& report,
                                  const std::vector<BlockSizeChoice>& block_sizes) {
  const Architecture& a = device.architecture;
  const Block& block = report.launch.resources;
  const auto plot = [&](const std::string& what, const char* label, std::vector<Point> points,
                        double value) {
    return Plot{"Occupancy against " + what,
                label,
                "occupancy, %",
                std::move(points),
                {{value, 100 * report.occupancy.occupancy}},
                Plot::Style::steps,
                100};
  };
  std::vector<Point> by_size;
  for (const BlockSizeChoice& choice : block_sizes)
    by_size.push_back({static_cast<double>(choice.threads), 100 * choice.occupancy.occupancy});
  Block all_dynamic = block;
  all_dynamic.static_shared_bytes = 0;
  return {
      plot("block size", "threads per block", by_size, block.threads),
      plot("registers", "registers per thread",
           occupancy_steps(a, block, &Block::registers, a.max_registers_per_thread, 1),
           block.registers),
      plot("shared memory", "shared memory per block, KiB",
           occupancy_steps(a, all_dynamic, &Block::dynamic_shared_bytes, a.shared_bytes_per_sm,
                           1024),
           (static_cast<double>(block.static_shared_bytes) + block.dynamic_shared_bytes) / 1024),
      staircase(report)};
}

}  // namespace tune::html
