#pragma once

#include <libtune/measure/distinct_rows.hpp>
#include <libtune/measure/recording.hpp>
#include <libtune/spec/columns.hpp>
#include <libtune/spec/kernel.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tune {

/// By row: the median of its repeats, or nothing if all failed.
using Times = std::vector<std::optional<double>>;

/// Nothing if all failed.
std::optional<double> least_of(const Times& times_ms);

/// The recorded timings of one problem.
struct MeasuredProblem {
  /// With this problem's values, and the recorded configurations as its only rows.
  Kernel kernel{};
  Times times_ms{};
  /// The configurations of the whole run; and for this problem's, in order of their numbers, the
  /// rows.
  std::shared_ptr<const DistinctRows> configs{};
  std::vector<std::pair<std::uint32_t, std::uint32_t>> row_by_config{};

  /// The row that a configuration of the kernel stands for.
  [[nodiscard]] std::optional<std::size_t> row_of(const Config& config) const;
  /// The same, from a value for each of the names of the kernel's rows.
  [[nodiscard]] std::optional<std::size_t> row_of(std::span<const Value> values) const;
  [[nodiscard]] std::optional<double> best_ms() const { return least_of(times_ms); }
};

/// A recorded run, split by the columns that name the spec's problem values. It holds the kernel
/// and each configuration only once, however many problems have them.
class MeasuredRun {
 public:
  struct Problem {
    std::uint32_t number = 0;
    /// By row: the number of its configuration within the run, and its time or else zero.
    std::vector<std::uint32_t> configs{};
    std::vector<double> times_or_zero_ms{};

    [[nodiscard]] Times times_ms() const;
  };

  MeasuredRun(const Kernel& kernel, const NamedValues& facts, const std::string& path,
              const Notify& notify);

  [[nodiscard]] const std::string& kernel_name() const { return kernel_.name; }
  /// In the order of the file.
  [[nodiscard]] const std::vector<Problem>& problems() const { return problems_; }
  /// All of the kernel's problem values.
  [[nodiscard]] NamedValues values_of(const Problem& problem) const;
  [[nodiscard]] MeasuredProblem in_full(const Problem& problem) const;

 private:
  Kernel kernel_;
  std::vector<std::string> size_names_;
  std::vector<std::string> parameters_;
  DistinctRows sizes_;
  std::shared_ptr<DistinctRows> configs_ = std::make_shared<DistinctRows>();
  std::vector<Problem> problems_;
};

/// Each problem of a recorded run, in full.
std::vector<MeasuredProblem> load_measured(const Kernel& kernel, const NamedValues& facts,
                                           const std::string& path, const Notify& notify);

}  // namespace tune
