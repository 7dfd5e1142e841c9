#pragma once

#include <cmath>

namespace tune::model {

/// How a time follows from the sum of its limits' squares. It keeps their order, and a root is
/// slow, so a scan compares the sums and takes this step only for its contenders.
struct LastStep {
  double ms_per_cycle = 0;
  double overhead_ms = 0;

  template <class Number>
  [[nodiscard]] Number time_ms(Number squared_cycles) const {
    using std::sqrt;
    return sqrt(squared_cycles) * ms_per_cycle + overhead_ms;
  }

  /// No higher sum gives that time, however it is rounded.
  [[nodiscard]] double most_squared_cycles(double time_ms) const {
    const double cycles = (time_ms * (1 + 1e-12) - overhead_ms) / ms_per_cycle;
    return cycles * cycles;
  }
};

}  // namespace tune::model
