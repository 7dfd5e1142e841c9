#include <libtune/occupancy/launch.hpp>

#include <cmath>

namespace tune {

Waves waves(double grid_blocks, double resident_blocks) {
  if (grid_blocks < 1 || resident_blocks < 1) return {};
  const double rest = std::fmod(grid_blocks, resident_blocks);
  return {.waves = grid_blocks / resident_blocks,
          .whole_waves = std::ceil(grid_blocks / resident_blocks),
          .last_wave_fill = rest == 0 ? 1 : rest / resident_blocks};
}

}  // namespace tune
