#include <libtune/measure/measured.hpp>

#include <libtune/base/statistics.hpp>
#include <libtune/base/text.hpp>

#include <algorithm>
#include <tuple>
#include <utility>

namespace tune {
namespace {

// Turns a row for each measurement into one for each configuration, in the order of their first
// measurements. `row_of_config` is room to work in, which has no row for any configuration, before
// and after.
void gather_repeats(MeasuredRun::Problem& problem,
                    std::vector<std::optional<std::uint32_t>>& row_of_config) {
  std::vector<std::uint32_t> configs;
  std::vector<std::pair<std::uint32_t, double>> times_by_row;
  for (std::size_t i = 0; i < problem.configs.size(); ++i) {
    std::optional<std::uint32_t>& row = row_of_config[problem.configs[i]];
    if (!row) {
      row = static_cast<std::uint32_t>(configs.size());
      configs.push_back(problem.configs[i]);
    }
    if (const double time_ms = problem.times_or_zero_ms[i]; time_ms > 0)
      times_by_row.emplace_back(*row, time_ms);
  }
  for (const std::uint32_t config : configs) row_of_config[config].reset();
  if (configs.size() == problem.configs.size()) return;

  std::ranges::sort(times_by_row);
  problem.times_or_zero_ms = std::vector<double>(configs.size());
  problem.configs = std::move(configs);
  std::vector<double> repeats_ms;
  for (auto next = times_by_row.begin(); next != times_by_row.end(); repeats_ms.clear()) {
    const std::uint32_t row = next->first;
    for (; next != times_by_row.end() && next->first == row; ++next)
      repeats_ms.push_back(next->second);
    problem.times_or_zero_ms[row] = median_of(repeats_ms);
  }
}

}  // namespace

std::optional<std::size_t> MeasuredProblem::row_of(const Config& config) const {
  std::vector<Value> values;
  values.reserve(kernel.space.only.names.size());
  for (const std::string& name : kernel.space.only.names) values.push_back(config[name]);
  return row_of(values);
}

std::optional<std::size_t> MeasuredProblem::row_of(std::span<const Value> values) const {
  const std::optional<std::uint32_t> number = configs->find(values);
  if (!number) return std::nullopt;
  const auto found = std::ranges::lower_bound(row_by_config, std::pair(*number, 0U));
  if (found == row_by_config.end() || found->first != *number) return std::nullopt;
  return found->second;
}

Times MeasuredRun::Problem::times_ms() const {
  Times times;
  times.reserve(times_or_zero_ms.size());
  for (const double time_ms : times_or_zero_ms)
    times.push_back(time_ms > 0 ? std::optional(time_ms) : std::nullopt);
  return times;
}

std::optional<double> least_of(const Times& times_ms) {
  std::optional<double> best;
  for (const auto& time : times_ms) best = time && (!best || time < best) ? time : best;
  return best;
}

MeasuredRun::MeasuredRun(const Kernel& kernel, const NamedValues& facts, const std::string& path,
                         const Notify& notify)
    : kernel_(kernel) {
  const Axes parameters = axes_of(kernel.space, facts);
  Axes wanted = problem_axes(kernel.space.problem);
  wanted.insert(wanted.end(), parameters.begin(), parameters.end());
  const Recording recording = read_recording(path, wanted);
  if (recording.cut_short) notify(printable(path) + " is cut short; its whole records are used");
  const auto problem_columns = std::ranges::count_if(recording.names, [&](const auto& name) {
    return find_value(kernel.space.problem, name) != nullptr;
  });
  size_names_.assign(recording.names.begin(), recording.names.begin() + problem_columns);
  parameters_.assign(recording.names.begin() + problem_columns, recording.names.end());
  if (parameters_.empty()) throw Error({path}, "no column is named after a parameter of the spec");
  notify_of_missing_columns(path, parameters, parameters_, notify);

  for (const Measurement& measurement : recording.measurements) {
    const std::span<const Value> values = measurement.values;
    const std::uint32_t number = sizes_.number_of(values.first(size_names_.size()));
    // Its values are checked as it is met.
    if (number == problems_.size())
      std::ignore = values_of(problems_.emplace_back(Problem{number}));
    problems_[number].configs.push_back(configs_->number_of(values.subspan(size_names_.size())));
    problems_[number].times_or_zero_ms.push_back(measurement.time_ms.value_or(0));
  }
  std::vector<std::optional<std::uint32_t>> row_of_config(configs_->size());
  for (Problem& problem : problems_) gather_repeats(problem, row_of_config);
}

NamedValues MeasuredRun::values_of(const Problem& problem) const {
  std::vector<Value> sizes(size_names_.size());
  sizes_.read(problem.number, sizes);
  NamedValues values = kernel_.space.problem;
  for (std::size_t c = 0; c < sizes.size(); ++c)
    set_problem_value(values, kernel_.space.allowed, size_names_[c], sizes[c]);
  return values;
}

MeasuredProblem MeasuredRun::in_full(const Problem& problem) const {
  MeasuredProblem full{kernel_, problem.times_ms(), configs_};
  full.kernel.space.problem = values_of(problem);
  Rows rows{parameters_, std::vector<std::vector<Value>>(parameters_.size())};
  for (std::vector<Value>& column : rows.columns) column.reserve(problem.configs.size());
  full.row_by_config.reserve(problem.configs.size());
  std::vector<Value> config(parameters_.size());
  for (std::uint32_t row = 0; row < problem.configs.size(); ++row) {
    configs_->read(problem.configs[row], config);
    for (std::size_t c = 0; c < config.size(); ++c) rows.columns[c].push_back(config[c]);
    full.row_by_config.emplace_back(problem.configs[row], row);
  }
  std::ranges::sort(full.row_by_config);
  set_rows(full.kernel.space, std::move(rows));
  return full;
}

std::vector<MeasuredProblem> load_measured(const Kernel& kernel, const NamedValues& facts,
                                           const std::string& path, const Notify& notify) {
  const MeasuredRun run(kernel, facts, path, notify);
  std::vector<MeasuredProblem> problems;
  problems.reserve(run.problems().size());
  for (const MeasuredRun::Problem& problem : run.problems())
    problems.push_back(run.in_full(problem));
  return problems;
}

}  // namespace tune
