#include <libtune/measure/detail/recording_formats.hpp>

#include <libtune/base/statistics.hpp>
#include <libtune/base/text.hpp>
#include <libtune/base/time_unit.hpp>

#include <algorithm>

namespace tune::io {
namespace {

// Adds a measurement that has no time yet.
Measurement& add_config(Recording& recording, const NamedValues& config, const Field& record,
                        const Axes& wanted) {
  if (recording.measurements.empty()) choose_names(recording, names_of(config), wanted);
  if (wanted.empty() && config.size() > recording.names.size())
    record.fail("it has more parameters than the first result");
  Measurement& measurement = recording.measurements.emplace_back();
  for (const std::string& name : recording.names) {
    const Value* value = find_value(config, name);
    if (value == nullptr) record.fail("it has no value for " + quote(name));
    measurement.values.push_back(as_wanted(*value, name, wanted));
  }
  return measurement;
}

std::vector<double> runs_of(const std::optional<Field>& list, double unit_ms) {
  std::vector<double> runs_ms;
  for (const Field& run : list ? list->one_or_more() : std::vector<Field>()) {
    if (const auto time = positive_number(run)) runs_ms.push_back(*time * unit_ms);
  }
  return runs_ms;
}

// In place of a time, tuners write the kind of failure, NaN or a huge number.
void set_time(Measurement& measurement, const std::optional<Field>& time, double unit_ms) {
  constexpr double failed_time = 1e20;
  const std::optional<double> number = positive_number(time);
  if (number && *number < failed_time) {
    measurement.time_ms = *number * unit_ms;
  } else if (time && time->kind() == Document::Kind::scalar) {
    measurement.details.reason = "its time is " + quote(to_string(time->value()));
  }
}

void read_kernel_tuner_cache(const Field& root, const Axes& wanted, Recording& recording) {
  const std::vector<Field> keys = root.at("tune_params_keys").items();
  for (const Field& entry : root.at("cache").entries()) {
    NamedValues config;
    for (const Field& key : keys) {
      const bool is_read =
          wanted.empty() || std::ranges::count(wanted, key.text(), &Axis::name) > 0;
      config.push_back({key.text(), is_read ? entry.at(key.text()).value() : Value()});
    }
    Measurement& measurement = add_config(recording, config, entry, wanted);
    const auto error = entry.find("__error__");
    set_time(measurement, error ? error : entry.find("time"), 1);
    if (measurement.time_ms) measurement.details.runs_ms = runs_of(entry.find("times"), 1);
  }
}

// The one named "time", or else the first objective that is a time.
std::optional<Field> t4_time_measurement(const Field& result) {
  const std::vector<Field> measurements = result.each_of("measurements");
  for (const Field& measurement : measurements) {
    if (same_ignoring_case(measurement.at("name").text(), "time")) return measurement;
  }
  for (const Field& objective : result.each_of("objectives")) {
    for (const Field& measurement : measurements) {
      const auto unit = measurement.find("unit");
      if (measurement.at("name").text() == objective.text() && unit &&
          milliseconds_in(unit->text()))
        return measurement;
    }
  }
  return std::nullopt;
}

void read_t4(const Field& root, const Axes& wanted, Recording& recording) {
  const auto metadata = root.find("metadata");
  const auto file_unit = metadata ? metadata->find("timeunit") : std::nullopt;
  for (const Field& result : root.at("results").items()) {
    Measurement& measurement =
        add_config(recording, result.at("configuration").named_values(), result, wanted);
    if (const auto verdict = result.find("invalidity"); verdict && verdict->text() != "correct") {
      measurement.details.reason = verdict->text();
      continue;
    }
    const std::optional<Field> time = t4_time_measurement(result);
    const double unit_ms = unit_of(time ? time->find("unit") : std::nullopt, unit_of(file_unit));
    const auto times = result.find("times");
    std::vector<double> runs_ms =
        runs_of(times ? times->find("runtimes") : std::nullopt, unit_of(file_unit, unit_ms));
    if (!time && runs_ms.empty())
      result.fail(
          "a correct result has no measurement named 'time', no objective in a unit of time, and "
          "no runtimes");
    if (time) set_time(measurement, time->find("value"), unit_ms);
    if (!time) measurement.time_ms = mean_of(runs_ms);
    if (measurement.time_ms) measurement.details.runs_ms = std::move(runs_ms);
  }
}

void read_ktt(const Field& root, const Axes& wanted, Recording& recording) {
  const double unit_ms = unit_of(root.at("Metadata").at("TimeUnit"));
  for (const Field& result : root.at("Results").items()) {
    NamedValues config;
    for (const Field& pair : result.at("Configuration").items())
      config.push_back({pair.at("Name").text(), pair.at("Value").value()});
    Measurement& measurement = add_config(recording, config, result, wanted);
    const std::string status = result.at("Status").text();
    if (status == "Ok") {
      set_time(measurement, result.find("TotalDuration"), unit_ms);
    } else {
      measurement.details.reason = status;
    }
  }
}

void read_search_report(const Field& root, const Axes& wanted, Recording& recording) {
  for (const Field& trial : root.at("trials").items()) {
    Measurement& measurement =
        add_config(recording, trial.at("config").named_values(), trial, wanted);
    if (const auto status = trial.find("status"); status && status->text() != "ok") {
      measurement.details.reason = trial.find("failure").value_or(*status).text();
      continue;
    }
    set_time(measurement, trial.find("time_ms"), 1);
  }
  for (const Field& repeat : root.each_of("repeats")) {
    const std::vector<Value> values =
        add_config(recording, repeat.at("config").named_values(), repeat, wanted).values;
    recording.measurements.pop_back();
    const auto trial = std::ranges::find(recording.measurements, values, &Measurement::values);
    if (trial != recording.measurements.end())
      trial->details.runs_ms = runs_of(repeat.find("runs_ms"), 1);
  }
}

}  // namespace

bool read_tuner_results(const Field& root, const Axes& wanted, Recording& recording) {
  for (const auto& [key, read] : {std::pair{"cache", &read_kernel_tuner_cache},
                                  {"results", &read_t4},
                                  {"Results", &read_ktt},
                                  {"trials", &read_search_report}}) {
    if (!root.find(key)) continue;
    read(root, wanted, recording);
    return true;
  }
  return false;
}

}  // namespace tune::io
