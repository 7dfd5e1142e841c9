#pragma once

#include <libtune/measure/measurements.hpp>
#include <libtune/space/config.hpp>

#include <string>
#include <vector>

namespace tune {

/// Timings of configurations, as some tuner recorded them.
struct Recording {
  std::string file{};
  std::vector<std::string> names{};
  Measurements measurements{};
  /// The file ends in the middle of a record, which is left out.
  bool cut_short = false;
  /// It is a cache whose tuner is still running or was stopped, and which ends after a whole
  /// record.
  bool is_open_cache = false;
  /// Some of the names may be those of results, such as a rate, and not of what was run.
  bool may_have_results = false;
  /// The column that the times are from, if it had to be chosen.
  std::string time_column{};
};

/// From any format that docs/files.md lists, gzipped or not. Only the `wanted` names are read, with
/// values of their kind; with none wanted, all are.
Recording read_recording(const std::string& path, const Axes& wanted = {});

}  // namespace tune
