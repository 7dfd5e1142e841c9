#include <libtune/measure/measured.hpp>

#include <libtune/base/statistics.hpp>
#include <libtune/base/text.hpp>

#include <algorithm>

namespace tune {

std::optional<std::size_t> MeasuredProblem::row_of(const Config& config) const {
  std::vector<Value> values;
  for (const std::string& name : kernel.space.only.names) values.push_back(config[name]);
  const auto found = row_by_identity.find(identity_of(values));
  return found == row_by_identity.end() ? std::nullopt : std::optional(found->second);
}

std::optional<double> MeasuredProblem::best_ms() const {
  std::optional<double> best;
  for (const auto& time : times_ms) best = time && (!best || time < best) ? time : best;
  return best;
}

std::vector<MeasuredProblem> load_measured(const Kernel& kernel, const NamedValues& facts,
                                           const std::string& path, const Notify& notify) {
  const Axes parameters = axes_of(kernel.space, facts);
  Axes wanted = problem_axes(kernel.space.problem);
  wanted.insert(wanted.end(), parameters.begin(), parameters.end());
  const Recording recording = read_recording(path, wanted);
  if (recording.cut_short) notify(printable(path) + " is cut short; its whole records are used");
  const auto problem_columns = std::ranges::count_if(recording.names, [&](const auto& name) {
    return find_value(kernel.space.problem, name) != nullptr;
  });
  const Rows blank{{recording.names.begin() + problem_columns, recording.names.end()}};
  if (blank.names.empty()) throw Error({path}, "no column is named after a parameter of the spec");
  notify_of_missing_columns(path, parameters, blank.names, notify);

  std::vector<MeasuredProblem> problems;
  std::vector<std::vector<std::vector<double>>> repeats;
  std::unordered_map<std::string, std::size_t> known;
  for (const Measurement& measurement : recording.measurements) {
    const std::vector<Value> sizes(measurement.values.begin(),
                                   measurement.values.begin() + problem_columns);
    const std::vector<Value> config(measurement.values.begin() + problem_columns,
                                    measurement.values.end());
    const auto [which, is_new] = known.try_emplace(identity_of(sizes), problems.size());
    if (is_new) {
      SpaceDescription& space = problems.emplace_back(MeasuredProblem{kernel}).kernel.space;
      for (std::size_t c = 0; c < sizes.size(); ++c) set_value(space, recording.names[c], sizes[c]);
      set_rows(space, {blank.names, std::vector<std::vector<Value>>(config.size())});
      repeats.emplace_back();
    }
    MeasuredProblem& problem = problems[which->second];
    auto& times = repeats[which->second];
    const auto [row, is_new_row] =
        problem.row_by_identity.try_emplace(identity_of(config), times.size());
    if (is_new_row) times.emplace_back();
    for (std::size_t c = 0; c < config.size() && is_new_row; ++c)
      problem.kernel.space.only.columns[c].push_back(config[c]);
    if (measurement.time_ms) times[row->second].push_back(*measurement.time_ms);
  }
  for (std::size_t p = 0; p < problems.size(); ++p) {
    for (const auto& times : repeats[p])
      problems[p].times_ms.push_back(times.empty() ? std::nullopt
                                                   : std::optional(median_of(times)));
  }
  return problems;
}

}  // namespace tune
