#pragma once

#include <libtune/gate/report.hpp>
#include <libtune/measure/timings.hpp>

namespace tune {

struct CompareOptions {
  /// As a share: 0.05 is 5% slower.
  double threshold = 0.05;
  /// Fails whatever is inconclusive: a slowdown that noise may explain, or an entry that had a time
  /// and is now missing or skipped.
  bool strict = false;
};

GateReport compare(Timings before, Timings after, const CompareOptions& options = {});

}  // namespace tune
