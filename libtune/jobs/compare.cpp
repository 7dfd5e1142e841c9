#include <libtune/jobs/gates.hpp>

#include <libtune/core/text.hpp>
#include <libtune/io/recording.hpp>

#include <algorithm>

namespace tune {
namespace {

std::optional<std::size_t> column_named(const Recording& recording, const std::string& name) {
  auto found = std::ranges::find(recording.names, name);
  if (found == recording.names.end())
    found = std::ranges::find(recording.names, lower_case(name), lower_case);
  return found == recording.names.end()
             ? std::nullopt
             : std::optional(static_cast<std::size_t>(found - recording.names.begin()));
}

// A column that only one side has must not vary, or different entries would be taken for repeats.
void require_constant_extras(const Recording& own, const Recording& other) {
  for (std::size_t c = 0; c < own.names.size(); ++c) {
    const auto differs = [&](const Measurement& m) {
      return m.values[c] != own.measurements[0].values[c];
    };
    if (column_named(other, own.names[c]) || std::ranges::none_of(own.measurements, differs))
      continue;
    throw Error({own.file}, quote(own.names[c]) + " varies here, and is not in " +
                                printable(other.file) +
                                "; name the columns that identify an entry with --key");
  }
}

Timings timings_of(const Recording& recording, const std::vector<std::string>& keys) {
  std::vector<std::size_t> columns;
  for (const std::string& key : keys) {
    const auto column = column_named(recording, key);
    if (!column)
      throw Error({recording.file},
                  "there is no column " + quote(key) + suggestion(key, recording.names));
    columns.push_back(*column);
  }
  Timings timings;
  for (const Measurement& measurement : recording.measurements) {
    std::vector<std::string> parts;
    for (std::size_t k = 0; k < keys.size(); ++k) {
      const Value& value = measurement.values[columns[k]];
      const std::string identity = identity_of({value});
      parts.push_back(
          (keys.size() == 1 && is_text(value) ? "" : keys[k] + "=") +
          (is_text(value) ? to_string(value) : identity.substr(0, identity.size() - 1)));
    }
    std::vector<double>& times = timings[keys.empty() ? "the run" : join(parts, " ")];
    times.insert(times.end(), measurement.runs_ms.begin(), measurement.runs_ms.end());
    if (measurement.time_ms && measurement.runs_ms.empty()) times.push_back(*measurement.time_ms);
  }
  return timings;
}

}  // namespace

GateReport compare_job(const std::string& before, const std::string& after,
                       const std::vector<std::string>& keys, const CompareOptions& options,
                       const Notify& notify) {
  const std::array recordings{read_recording(before), read_recording(after)};
  std::vector<std::string> names = keys;
  for (std::size_t side = 0; side < recordings.size(); ++side) {
    if (recordings[side].cut_short)
      notify(printable(recordings[side].file) + " is cut short; its whole records are used");
    if (keys.empty()) require_constant_extras(recordings[side], recordings[1 - side]);
  }
  // Columns that number the repeats of an entry do not identify it.
  const std::vector<std::string> counters{"repeat", "repetition", "rep",      "run",
                                          "trial",  "iteration",  "timestamp"};
  for (const std::string& name : keys.empty() ? recordings[0].names : std::vector<std::string>()) {
    if (column_named(recordings[1], name) && std::ranges::count(counters, lower_case(name)) == 0)
      names.push_back(name);
  }
  return compare(timings_of(recordings[0], names), timings_of(recordings[1], names), options);
}

}  // namespace tune
