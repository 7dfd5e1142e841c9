#pragma once

#include <libtune/device/device.hpp>

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace tune {

inline constexpr std::array<std::size_t, 4> pick_counts{1, 3, 10, 50};

/// How good one way of picking is. The quality of some picks is the best time of a problem over the
/// best time among them, or zero if they all failed. These are means over the problems.
struct Quality {
  std::string method{};
  std::array<double, pick_counts.size()> best_of{};
  /// Over the problems; nothing for random picks.
  std::optional<double> first_pick_5th_percentile{};
  /// Between the order and the measured times; the mean over the problems.
  std::optional<double> spearman{};
};

/// A ranking, held against recorded timings.
struct Validation {
  struct Point {
    double score = 0;
    double time_ms = 0;
  };

  std::string kernel{};
  Device device{};
  std::string file{};
  std::size_t problems = 0;
  /// Distinct configurations, over all problems.
  std::size_t configurations = 0;
  /// The model, the model with --spread, waves / occupancy, and random picks.
  std::vector<Quality> qualities{};

  /// Ranked as launchable, but recorded as failed; and how many of the three best of each problem.
  std::size_t ranked_but_failed = 0;
  std::size_t failed_picks = 0;
  std::size_t picks = 0;
  /// Ruled out by a constraint or a limit, but recorded with a time.
  std::size_t ruled_out_but_ran = 0;

  /// The medians of estimated over measured time, and of how far that is from 1. Nothing if the
  /// scores are not times.
  std::optional<double> time_ratio{};
  std::optional<double> time_error{};
  /// An even sample of the ranked configurations that ran, and each problem's first pick.
  std::vector<Point> points{};
  std::vector<Point> first_picks{};
};

}  // namespace tune
