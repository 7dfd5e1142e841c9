#include <libtune/study/benchmark.hpp>

#include <libtune/base/text.hpp>
#include <libtune/measure/measured.hpp>

#include <algorithm>
#include <utility>

namespace tune {

Measure replay_measure(const std::string& path, Kernel& kernel, const Device& device,
                       const Notify& notify) {
  std::vector<MeasuredProblem> problems = load_measured(kernel, device_facts(device), path, notify);
  if (problems.size() > 1)
    std::erase_if(problems, [&](const MeasuredProblem& p) {
      return p.kernel.space.problem != kernel.space.problem;
    });
  if (problems.empty())
    throw Error({path}, "it has no timings for " + printable(to_string(kernel.space.problem)) +
                            "; --set chooses the problem");
  // The replay itself needs only the names of the rows.
  Rows& recorded_rows = problems[0].kernel.space.only;
  Rows rows{recorded_rows.names, std::exchange(recorded_rows.columns, {})};
  if (kernel.space.only.names.empty()) set_rows(kernel.space, std::move(rows));
  kernel.space.problem = problems[0].kernel.space.problem;
  return [recorded = std::move(problems[0])](const NamedValues& config) {
    std::vector<Value> values;
    for (const std::string& name : recorded.kernel.space.only.names)
      values.push_back(*find_value(config, name));
    const auto row = recorded.row_of(values);
    if (!row) return Trial{config, std::nullopt, "it was not recorded"};
    const auto time_ms = recorded.times_ms[*row];
    return Trial{config, time_ms, time_ms ? "" : "it failed when it was recorded"};
  };
}

std::vector<std::vector<Trial>> recorded_runs(const std::string& path, const Kernel& kernel,
                                              const Device& device, const Notify& notify) {
  std::vector<std::vector<Trial>> runs;
  for (const MeasuredProblem& problem : load_measured(kernel, device_facts(device), path, notify)) {
    const Rows& rows = problem.kernel.space.only;
    std::vector<Trial>& run = runs.emplace_back();
    for (std::size_t row = 0; row < problem.times_ms.size(); ++row) {
      Trial& trial = run.emplace_back(Trial{{}, problem.times_ms[row]});
      for (std::size_t c = 0; c < rows.names.size(); ++c)
        trial.config.push_back({rows.names[c], rows.columns[c][row]});
    }
  }
  return runs;
}

std::vector<std::vector<Trial>> stored_runs(Store& store, const std::string& kernel) {
  std::vector<std::vector<Trial>> runs;
  for (const std::int64_t study : store.studies(16, kernel)) {
    SearchReport report = store.report(study);
    if (report.best() != nullptr) runs.push_back(std::move(report.trials));
  }
  return runs;
}

}  // namespace tune
