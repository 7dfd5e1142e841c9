#pragma once

#include <libtune/measure/recording.hpp>
#include <libtune/spec/columns.hpp>
#include <libtune/spec/kernel.hpp>

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace tune {

/// The recorded timings of one problem.
struct MeasuredProblem {
  /// With this problem's values, and the recorded configurations as its only rows.
  Kernel kernel{};
  /// By row: the median of its repeats, or nothing if all failed.
  std::vector<std::optional<double>> times_ms{};
  std::unordered_map<std::string, std::size_t> row_by_identity{};

  /// The row that a configuration of the kernel stands for.
  [[nodiscard]] std::optional<std::size_t> row_of(const Config& config) const;
  [[nodiscard]] std::optional<double> best_ms() const;
};

/// A recorded run, split by the columns that name the spec's problem values.
std::vector<MeasuredProblem> load_measured(const Kernel& kernel, const NamedValues& facts,
                                           const std::string& path, const Notify& notify);

}  // namespace tune
