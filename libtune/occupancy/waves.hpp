#pragma once

namespace tune {

/// How a grid goes through a device that holds only so many blocks at a time.
struct Waves {
  /// The grid over the resident blocks: 1.21 is one full wave and a fifth of another.
  double waves = 0;
  double whole_waves = 0;
  /// Above 0, up to 1.
  double last_wave_fill = 0;

  bool operator==(const Waves&) const = default;
};

/// All zero if no block is resident, or there is none to run.
Waves waves(double grid_blocks, double resident_blocks);

}  // namespace tune
