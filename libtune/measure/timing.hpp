#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tune {

/// What a benchmark reports in place of its single runs.
struct RunSummary {
  double mean_ms = 0;
  /// The standard deviation over the mean. Nothing if it is not given.
  std::optional<double> noise{};
  std::size_t count = 1;
};

/// One benchmark or configuration, in one file. With neither runs nor a summary, it failed or was
/// skipped.
struct Timing {
  std::vector<double> runs_ms{};
  std::optional<RunSummary> summary{};
  bool is_skipped = false;
  /// Why it has no time, if the file says.
  std::string reason{};

  [[nodiscard]] bool has_time() const { return !runs_ms.empty() || summary; }
};

}  // namespace tune
