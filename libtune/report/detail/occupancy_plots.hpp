#pragma once

#include <libtune/format/html_plot.hpp>
#include <libtune/occupancy/launch.hpp>

namespace tune::html {

/// Occupancy against block size, registers and shared memory, and the wave staircase, with the
/// launch marked on each.
std::vector<Plot> occupancy_plots(const Device& device, const LaunchReport& report,
                                  const std::vector<BlockSizeChoice>& block_sizes);

}  // namespace tune::html
