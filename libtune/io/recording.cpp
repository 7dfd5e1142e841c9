#include <libtune/io/recording.hpp>

#include <libtune/core/document.hpp>
#include <libtune/core/limits.hpp>
#include <libtune/core/text.hpp>
#include <libtune/io/rows.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace tune {
namespace {

const std::map<std::string, double, std::less<>> milliseconds_in{{"ns", 1e-6},
                                                                 {"nanoseconds", 1e-6},
                                                                 {"us", 1e-3},
                                                                 {"microseconds", 1e-3},
                                                                 {"", 1},
                                                                 {"ms", 1},
                                                                 {"milliseconds", 1},
                                                                 {"miliseconds", 1},
                                                                 {"s", 1e3},
                                                                 {"seconds", 1e3}};

constexpr std::array failure_words{"fail",   "error",      "invalid",     "time",
                                   "compil", "constraint", "correctness", "skip"};

double unit_of(const std::optional<Field>& unit) {
  const auto found = milliseconds_in.find(unit ? lower_case(unit->text()) : "");
  if (found == milliseconds_in.end()) unit->fail("unknown unit of time " + quote(unit->text()));
  return found->second;
}

// The file's own columns, as they are or as the wanted kinds.
class CsvRecords {
 public:
  CsvRecords(InputFile file, Recording& recording, const Axes& wanted)
      : file_(std::move(file), recording.file, known_names(wanted)) {
    for (const char* unit : {"ms", "us", "ns", "s", ""}) {
      if (time_) break;
      time_ = file_.exact_column(*unit == 0 ? "time" : std::string("time_") + unit);
      scale_ = milliseconds_in.at(unit);
    }
    if (!time_)
      throw Error({recording.file, file_.header().line},
                  "there is no column of times: time_ms, time_us, time_ns, time_s, or time in "
                  "milliseconds");
    status_ = file_.exact_column("status");
    for (const Axis& axis : wanted) {
      if (const auto column = file_.column(axis.name)) add(recording, axis, *column);
    }
    for (std::size_t c = 0; wanted.empty() && c < file_.header().cells.size(); ++c) {
      if (c != time_ && c != status_)
        add(recording, {file_.header().cells[c], {0.5, "any text"}}, c);
    }
  }

  void read_all(Recording& recording) {
    while (const auto row = file_.next()) {
      try {
        const bool whole =
            !file_.is_unterminated(*row) || row->cells.size() >= file_.header().cells.size();
        if (whole) recording.measurements.push_back(read(*row));
        recording.cut_short = !whole;
      } catch (const Error&) {
        if (!file_.is_unterminated(*row)) throw;
        recording.cut_short = true;
      }
    }
  }

 private:
  static std::vector<std::string> known_names(const Axes& wanted) {
    std::vector<std::string> names{"time_ms", "time_us", "time_ns", "time_s", "time", "status"};
    for (const Axis& axis : wanted) names.push_back(axis.name);
    return names;
  }

  void add(Recording& recording, const Axis& axis, std::size_t column) {
    recording.names.push_back(axis.name);
    readers_.emplace_back(axis, column);
  }

  Measurement read(const CsvRow& row) const {
    Measurement measurement;
    for (const CellReader& reader : readers_) measurement.values.push_back(reader.read(file_, row));
    const auto cell = [&](std::optional<std::size_t> column) {
      return column && *column < row.cells.size() ? lower_case(row.cells[*column]) : "";
    };
    const std::string status = cell(status_);
    const std::string time = cell(time_);
    const bool reported_ok =
        status == "ok" || status == "correct" || status == "success" || status == "passed";
    if (!status.empty() && !reported_ok) {
      const auto mentions = [&](const char* word) {
        return status.find(word) != std::string::npos;
      };
      if (time.find_first_of("0123456789") == 0 && std::ranges::none_of(failure_words, mentions)) {
        file_.fail(row, *status_, quote(status) + " is neither 'ok' nor a kind of failure");
      }
      return measurement;
    }
    // Tuners write the kind of failure, or nan or inf, in place of the time.
    if (!reported_ok && time.find_first_of("0123456789") == std::string::npos) return measurement;
    measurement.time_ms = to_number(file_.number(row, *time_)).value_or(0) * scale_;
    if (measurement.time_ms <= 0)
      file_.fail(row, *time_, "a time must be above zero, not " + quote(time));
    return measurement;
  }

  CsvReader file_;
  std::optional<std::size_t> time_;
  std::optional<std::size_t> status_;
  double scale_ = 1;
  std::vector<CellReader> readers_;
};

void add_record(Recording& recording, const Field& config, const std::optional<Field>& time,
                const std::optional<Field>& runs, double scale) {
  // Kernel Tuner once wrote this for a failure.
  constexpr double failed_time = 1e20;
  Measurement& measurement = recording.measurements.emplace_back();
  for (const std::string& name : recording.names)
    measurement.values.push_back(config.at(name).value());
  if (!time || is_text(time->value()) || time->number() >= failed_time) return;
  if (time->number() <= 0) time->fail("a time must be above zero");
  measurement.time_ms = time->number() * scale;
  for (const Value& run : runs ? runs->values() : std::vector<Value>()) {
    if (to_number(run) > 0) measurement.runs_ms.push_back(*to_number(run) * scale);
  }
}

void choose_names(Recording& recording, const std::vector<std::string>& present,
                  const Axes& wanted) {
  if (wanted.empty()) recording.names = present;
  for (const Axis& axis : wanted) {
    if (std::ranges::count(present, axis.name) > 0) recording.names.push_back(axis.name);
  }
  if (recording.names.empty())
    throw Error({recording.file},
                "it has none of the spec's parameters, but " + quote(join(present)));
}

void read_cache(const Field& root, const Axes& wanted, Recording& recording) {
  std::vector<std::string> present;
  for (const Field& name : root.at("tune_params_keys").items()) present.push_back(name.text());
  choose_names(recording, present, wanted);
  for (const Field& entry : root.at("cache").entries()) {
    add_record(recording, entry, entry.find("__error__") ? std::nullopt : entry.find("time"),
               entry.find("times"), 1);
  }
}

void read_t4(const Field& root, const Axes& wanted, Recording& recording) {
  const auto metadata = root.find("metadata");
  const double file_scale = unit_of(metadata ? metadata->find("timeunit") : std::nullopt);
  for (const Field& result : root.at("results").items()) {
    const Field config = result.at("configuration");
    if (recording.names.empty()) {
      std::vector<std::string> present;
      for (const Field& entry : config.entries()) present.push_back(entry.key());
      choose_names(recording, present, wanted);
    }
    const auto verdict = result.find("invalidity");
    const auto measurements =
        verdict && verdict->text() != "correct" ? std::nullopt : result.find("measurements");
    std::optional<Field> time;
    double scale = file_scale;
    for (const Field& measurement : measurements ? measurements->items() : std::vector<Field>()) {
      if (!same_ignoring_case(measurement.at("name").text(), "time")) continue;
      time = measurement.at("value");
      if (const auto unit = measurement.find("unit"); unit && !unit->text().empty())
        scale = unit_of(unit);
    }
    if (!time && (!verdict || verdict->text() == "correct"))
      result.fail("a correct result has no measurement named 'time'");
    const auto times = result.find("times");
    add_record(recording, config, time, times ? times->find("runtimes") : std::nullopt, scale);
  }
}

// Each repetition is a measurement of its own.
void read_google_benchmark(const Field& root, Recording& recording) {
  recording.names = {"name"};
  for (const Field& run : root.at("benchmarks").items()) {
    if (const auto type = run.find("run_type"); type && type->text() == "aggregate") continue;
    const auto failed = run.find("error_occurred");
    add_record(recording, run, failed && failed->boolean() ? std::nullopt : run.find("real_time"),
               std::nullopt, unit_of(run.find("time_unit")));
  }
}

}  // namespace

Recording read_recording(const std::string& path, const Axes& wanted) {
  Recording recording{.file = path};
  InputFile file(path);
  if (starts_as_json(file.peek())) {
    // The records of all three formats lie two levels down.
    const Document document =
        parse_json_records(file.read_rest(limits::data_file_bytes), path, 2, recording.cut_short);
    const Field root(document, path);
    if (root.find("cache")) {
      read_cache(root, wanted, recording);
    } else if (root.find("benchmarks") && wanted.empty()) {
      read_google_benchmark(root, recording);
    } else {
      read_t4(root, wanted, recording);
    }
  } else {
    CsvRecords(std::move(file), recording, wanted).read_all(recording);
  }
  if (recording.measurements.empty()) throw Error({path}, "there are no measurements in it");
  return recording;
}

std::string identity_of(const std::vector<Value>& values) {
  std::string identity;
  for (const Value& value : values) {
    const std::optional<double> number =
        to_number(is_text(value) ? parse_value(std::get<std::string>(value)) : value);
    identity += (number ? fmt::to_string(*number) : to_literal(value)) + ",";
  }
  return identity;
}

}  // namespace tune
