#pragma once

#include <libtune/regress/report.hpp>

#include <map>
#include <string>
#include <vector>

namespace tune {

/// The repeats of each entry, in milliseconds. An entry that failed has none.
using Timings = std::map<std::string, std::vector<double>>;

struct CompareOptions {
  /// As a share: 0.05 is 5% slower.
  double threshold = 0.05;
  /// Fails a slowdown past the threshold even where the repeats are too few, or too noisy, to tell.
  bool strict = false;
};

GateReport compare(const Timings& before, const Timings& after, const CompareOptions& options = {});

}  // namespace tune
