#pragma once

#include <libtune/measure/timing.hpp>

#include <vector>

namespace tune::regress {

/// How far the log times of an entry's runs lie from their mean.
struct Scatter {
  double variance = 0;
  /// Degrees of freedom. Zero if the runs say nothing of the noise.
  double freedom = 0;
};

/// An entry on both sides, in log time.
struct Difference {
  double before = 0;
  double after = 0;
  /// The variance of `after - before`, over that of one run.
  double error_share = 2;
  Scatter scatter{};
};

/// Both must have a time.
Difference difference_of(const Timing& before, const Timing& after);

/// How noisy the entries of a suite tend to be. Three repeats say little of one entry's noise, but
/// hundreds of entries together show which levels are likely.
class NoiseLevels {
 public:
  explicit NoiseLevels(const std::vector<Scatter>& scatters);

  /// The chance that noise alone gives so large a difference in this direction.
  [[nodiscard]] double chance_of(const Difference& difference) const;

 private:
  /// For each of a fixed ladder of noise levels, the number of entries that have it.
  std::vector<double> counts_;
};

}  // namespace tune::regress
