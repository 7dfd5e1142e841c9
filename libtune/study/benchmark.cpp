#include <libtune/study/benchmark.hpp>

#include <libtune/os/process.hpp>

#include <libtune/base/text.hpp>
#include <libtune/base/time_unit.hpp>

#include <libtune/measure/measured.hpp>

#include <algorithm>
#include <cstring>
#include <utility>

namespace tune {
namespace {

// Braces around anything but a name are text, and so are {{name}} and a shell's ${name}.
std::string filled_in(const std::string& word, const NamedValues& values) {
  std::string text;
  for (std::size_t at = 0; at < word.size(); ++at) {
    const std::size_t end = word.find_first_not_of(
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789", at + 1);
    if (word[at] != '{' || end == std::string::npos || word[end] != '}' || end == at + 1 ||
        std::isdigit(word[at + 1]) != 0) {
      text += word[at];
      continue;
    }
    const std::string name = word.substr(at + 1, end - at - 1);
    const Value* value = find_value(values, name);
    const char before = at > 0 ? word[at - 1] : ' ';
    if (before == '{' && word[end + 1] == '}') {
      text += name;
    } else if (value != nullptr || before == '$') {
      text += value != nullptr ? to_string(*value) : "{" + name + "}";
    } else {
      std::vector<std::string> known;
      for (const NamedValue& entry : values) known.push_back(entry.name);
      throw Error("the command has {" + name + "}, which is not a parameter or a problem value" +
                  suggestion(name, known));
    }
    at = end;
  }
  return text;
}

std::string last_line(const std::string& output) {
  const std::vector<std::string> lines = split(output, "\r\n");
  return lines.empty() ? "" : lines.back();
}

}  // namespace

// Boost's split_unix lets one kind of quote close the other, and so breaks sh -c "echo 'x'".
std::vector<std::string> split_command(const std::string& command) {
  std::vector<std::string> words;
  char open_quote = 0;
  bool in_word = false;
  for (std::size_t i = 0; i < command.size(); ++i) {
    const char c = command[i];
    const bool was_in_word =
        std::exchange(in_word, open_quote != 0 || std::isspace(static_cast<unsigned char>(c)) == 0);
    if (!in_word) continue;
    if (!was_in_word) words.emplace_back();
    if (c == '\\' && i + 1 < command.size() &&
        (open_quote == 0 ||
         (open_quote == '"' && std::strchr("\"\\$`", command[i + 1]) != nullptr))) {
      words.back() += command[++i];
    } else if (open_quote == 0 ? c == '"' || c == '\'' : c == open_quote) {
      open_quote = open_quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  if (open_quote != 0) throw Error("the command has a quote that is not closed");
  return words;
}

Measure command_measure(std::vector<std::string> words, const Kernel& kernel, const Device& device,
                        double timeout_s) {
  if (words.empty()) throw Error("the command is empty");
  const NamedValues facts = device_facts(device);
  const Axes axes = axes_of(kernel.space, facts);
  NamedValues names = kernel.space.problem;
  for (const Axis& axis : axes) names.push_back({axis.name});
  for (const std::string& word : words) filled_in(word, names);
  return [words = std::move(words), space = kernel.space, facts, axes,
          timeout_s](const NamedValues& asked) {
    Trial trial{checked_config(space, facts, axes, asked).named_values()};
    NamedValues values = trial.config;
    values.insert(values.end(), space.problem.begin(), space.problem.end());
    std::vector<std::string> arguments = words;
    for (std::string& argument : arguments) argument = filled_in(argument, values);
    const ProcessResult result = run_program(arguments, timeout_s);
    const WrittenTime written = split_unit(last_line(result.out));
    const Value printed = parse_value(written.number);
    if (!result.failure.empty()) {
      const std::string said = last_line(result.out + "\n" + result.err);
      trial.failure = result.failure + (said.empty() ? "" : ": " + quote(said));
    } else if (to_number(printed).value_or(0) <= 0 || std::holds_alternative<bool>(printed)) {
      trial.failure = "its last line is not a time: " + quote(last_line(result.out));
    } else {
      trial.time_ms = to_number(printed).value_or(0) * written.unit_ms.value_or(1);
    }
    return trial;
  };
}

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
  if (kernel.space.only.names.empty()) set_rows(kernel.space, problems[0].kernel.space.only);
  kernel.space.problem = problems[0].kernel.space.problem;
  return [recorded = std::move(problems[0])](const NamedValues& config) {
    std::vector<Value> values;
    for (const std::string& name : recorded.kernel.space.only.names)
      values.push_back(*find_value(config, name));
    const auto row = recorded.row_by_identity.find(identity_of(values));
    if (row == recorded.row_by_identity.end())
      return Trial{config, std::nullopt, "it was not recorded"};
    const auto time_ms = recorded.times_ms[row->second];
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
