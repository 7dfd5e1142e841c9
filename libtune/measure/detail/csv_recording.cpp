#include <libtune/measure/detail/recording_formats.hpp>

#include <libtune/base/text.hpp>
#include <libtune/base/time_unit.hpp>
#include <libtune/format/csv_header.hpp>
#include <libtune/spec/rows.hpp>

#include <algorithm>
#include <set>
#include <utility>

namespace tune::io {
namespace {

// Each list is in order of preference.
constexpr std::array time_words{"time",    "real_time", "gpu_time", "kernel_time",
                                "runtime", "duration",  "latency",  "elapsed"};
constexpr std::array header_units{
    "ms",  "us",           "ns",           "s",           "msec",    "usec", "nsec",
    "sec", "milliseconds", "microseconds", "nanoseconds", "seconds", ""};
constexpr std::array unit_words{"time_unit", "unit", "units"};

constexpr std::array<std::string_view, 13> success_words{
    "yes",    "ok",    "correct", "success",  "successful", "succeeded", "pass",
    "passed", "valid", "done",    "complete", "completed",  "true"};
constexpr std::array failure_words{"fail",    "error", "invalid", "time",  "compil", "constraint",
                                   "correct", "skip",  "suspect", "crash", "exceed", "false"};

std::string time_column_name(const std::string& word, const std::string& unit) {
  return unit.empty() ? word : word + "_" + unit;
}

std::vector<std::string> header_names(const Axes& wanted) {
  std::vector<std::string> names = names_of(wanted);
  for (const char* word : time_words) {
    for (const char* unit : header_units) names.push_back(time_column_name(word, unit));
  }
  names.insert(names.end(), unit_words.begin(), unit_words.end());
  names.emplace_back("status");
  return names;
}

std::string cell_of(const CsvRow& row, std::optional<std::size_t> column) {
  return column && *column < row.cells.size() ? row.cells[*column] : "";
}

// Full-width digits count too, so that they are refused and not taken for the name of a failure.
bool has_any_digit(const std::string& cell) {
  constexpr std::string_view full_width_lead_bytes = "\xEF\xBC";
  return cell.find_first_of("0123456789") != std::string::npos ||
         cell.find(full_width_lead_bytes) != std::string::npos;
}

// The time of each row, whose unit is in the header, in a column of units or in the cell.
class TimeColumn {
 public:
  TimeColumn(CsvReader& file, const std::string& path, const Axes& wanted) {
    const auto find = [&](const std::string& name) {
      return std::ranges::count(wanted, name, &Axis::name) > 0 ? std::nullopt
                                                               : file.exact_column(name);
    };
    for (const char* word : unit_words) units = units ? units : find(word);
    std::set<std::string> present;
    for (const std::string& cell : file.header().cells) present.insert(plain_column_name(cell));
    for (const std::string word : time_words) {
      for (const char* unit : header_units) {
        const std::string name = time_column_name(word, unit);
        const auto column = present.contains(name) ? find(name) : std::nullopt;
        if (!column) continue;
        times = *column;
        header_unit_ms_ = milliseconds_in(unit);
        may_lack_unit_ = word == "time";
        file.expect_numbers(times, /*whole=*/false);
        return;
      }
    }
    throw Error(
        {path, file.header().line},
        "there is no column of times: time_ms, time_us, time_ns, time_s, or time in milliseconds");
  }

  [[nodiscard]] double read_ms(const CsvReader& file, const CsvRow& row) const {
    const WrittenTime written = split_unit(file.text(row, times));
    const std::string unit = cell_of(row, units);
    const std::optional<double> row_unit_ms = milliseconds_in(unit);
    if (!row_unit_ms && !unit.empty() && !header_unit_ms_)
      file.fail(row, *units, "unknown unit of time " + quote(unit));

    std::optional<double> unit_ms;
    for (const std::optional<double>& said : {header_unit_ms_, row_unit_ms, written.unit_ms}) {
      if (said && unit_ms && said != unit_ms)
        file.fail(row, times, "the row and the header give two units for its time");
      if (said) unit_ms = said;
    }
    if (!unit_ms && !may_lack_unit_)
      file.fail(row, times, "it has no unit; add one to the column's name, such as _ms");
    return to_number(file.number(row, times, written.number)).value_or(0) * unit_ms.value_or(1);
  }

  std::size_t times = 0;
  std::optional<std::size_t> units;

 private:
  std::optional<double> header_unit_ms_;
  bool may_lack_unit_ = false;
};

class CsvRecords {
 public:
  CsvRecords(TextFile file, const Axes& wanted, Recording& recording)
      : recording_(recording),
        file_(std::move(file), header_names(wanted)),
        time_(file_, recording.file, wanted),
        status_(file_.exact_column("status")) {
    for (const Axis& axis : wanted) {
      const auto column = file_.column(axis.name);
      if (!column) continue;
      recording.names.push_back(axis.name);
      readers_.emplace_back(file_, axis, *column);
    }
    if (wanted.empty()) choose_all_columns();
  }

  void read_all() {
    std::size_t usual_width = file_.header().cells.size();
    while (const auto row = file_.next()) {
      recording_.cut_short = is_cut_short(*row, usual_width);
      usual_width = std::min(usual_width, row->width);
      if (!recording_.cut_short) recording_.measurements.push_back(read(*row));
      if (!recording_.cut_short && is_google_benchmark_)
        iterations_.add_value(parse_value(cell_of(*row, column_named("iterations"))));
    }
    if (is_google_benchmark_) separate_aggregates();
  }

 private:
  [[nodiscard]] std::optional<std::size_t> column_named(const std::string& name) const {
    const std::vector<std::string>& cells = file_.header().cells;
    const auto found = std::ranges::find(cells, name, lower_case);
    return found == cells.end() ? std::nullopt : std::optional(found - cells.begin());
  }

  void choose_all_columns() {
    const std::vector<std::string>& cells = file_.header().cells;
    is_google_benchmark_ = column_named("name") && column_named("iterations") &&
                           column_named("real_time") && column_named("cpu_time");
    recording_.may_have_results = !is_google_benchmark_;
    recording_.time_column = cells[time_.times];
    for (const char* name : {"error_message", "failure"})
      reason_ = reason_ ? reason_ : column_named(name);
    has_yes_or_no_ = !status_;
    for (const char* name : {"correct", "valid", "passed"})
      status_ = status_ ? status_ : column_named(name);
    error_ = column_named("error");
    for (std::size_t c = 0; c < cells.size(); ++c) {
      const bool is_outcome =
          c == time_.times || c == time_.units || c == status_ || c == reason_ || c == error_;
      if (is_google_benchmark_ ? c != column_named("name") : is_outcome) continue;
      recording_.names.push_back(cells[c]);
      text_columns_.push_back(c);
    }
  }

  // A tuner that is killed leaves a last line without its end.
  [[nodiscard]] bool is_cut_short(const CsvRow& row, std::size_t width) const {
    if (!file_.is_unterminated(row)) return false;

    if (row.width < width) return true;
    const std::string status = status_ == width - 1 ? lower_case(cell_of(row, status_)) : "";
    const auto starts_so = [&](std::string_view word) { return word.starts_with(status); };
    return !status.empty() && std::ranges::count(success_words, status) == 0 &&
           std::ranges::any_of(success_words, starts_so);
  }

  [[nodiscard]] std::string status_in(const CsvRow& row) const {
    std::string cell = lower_case(cell_of(row, status_));
    if (!has_yes_or_no_) return cell;
    return cell == "1" ? "true" : cell == "0" || cell == "no" ? "false" : cell;
  }

  [[nodiscard]] Measurement read(const CsvRow& row) const {
    Measurement measurement;
    for (const CellReader& reader : readers_) measurement.values.push_back(reader.read(file_, row));
    for (const std::size_t column : text_columns_)
      measurement.values.push_back(
          cell_of(row, column).empty() ? "" : file_.number_or_text(row, column));

    const std::string status = status_in(row);
    const std::string time = cell_of(row, time_.times);
    const bool has_digits = has_any_digit(time);
    const bool reported_ok = std::ranges::count(success_words, status) > 0;
    const auto mentions = [&](const char* word) { return status.find(word) != std::string::npos; };
    if (!status.empty() && !reported_ok && has_digits &&
        std::ranges::none_of(failure_words, mentions))
      file_.fail(row, *status_, quote(status) + " is neither 'ok' nor a kind of failure");

    const std::string error = lower_case(cell_of(row, error_));
    if (std::ranges::any_of(failure_words, [&](const char* word) {
          return error != "false" && error.find(word) != std::string::npos;
        })) {
      measurement.details.reason = cell_of(row, error_);
      return measurement;
    }
    // Tuners write the kind of failure, or nan or inf, in place of the time.
    if (!reported_ok && (!status.empty() || !has_digits)) {
      Timing& details = measurement.details;
      details.reason = reason_ ? cell_of(row, reason_) : status.empty() ? time : status;
      details.is_skipped =
          mentions("skip") ||
          (is_google_benchmark_ && cell_of(row, column_named("error_occurred")) == "false");
      return measurement;
    }
    // The rows that fit a curve to a family of benchmarks have no unit of time.
    if (is_google_benchmark_ && !milliseconds_in(cell_of(row, time_.units))) return measurement;
    const double time_ms = time_.read_ms(file_, row);
    // A deviation may be zero.
    if (time_ms <= 0 && !is_google_benchmark_)
      file_.fail(row, time_.times, "a time must be above zero, not " + quote(time));
    if (time_ms > 0) measurement.time_ms = time_ms;
    return measurement;
  }

  // Google Benchmark's CSV marks an aggregate only by the end of its name.
  void separate_aggregates() {
    const Measurements rows = std::exchange(recording_.measurements, {});
    std::set<std::string> names;
    for (const Measurement& row : rows) names.insert(to_string(row.values[0]));
    std::vector<Aggregate> aggregates;
    PackedValues::Reader iterations(iterations_);
    for (const Measurement& row : rows) {
      const Value iteration_count = iterations.value();
      const std::string name = to_string(row.values[0]);
      const std::string stem = name.substr(0, name.rfind('_'));
      const auto has = [&](const char* ending) { return names.contains(stem + ending); };
      const std::string statistic = name.substr(std::min(stem.size() + 1, name.size()));
      const bool is_fit = statistic == "BigO" || statistic == "RMS";
      if (statistic.empty() || !(is_fit || (has("_mean") && has("_stddev")))) {
        recording_.measurements.push_back(row);
        continue;
      }
      const double repeats = std::clamp(to_number(iteration_count).value_or(1), 1.0, 1e9);
      aggregates.push_back({stem, statistic, row.time_ms, static_cast<std::size_t>(repeats)});
    }
    add_aggregates(aggregates, recording_);
  }

  Recording& recording_;
  CsvReader file_;
  TimeColumn time_;
  std::optional<std::size_t> status_;
  std::optional<std::size_t> reason_;
  // It may hold a numerical error, or say what went wrong.
  std::optional<std::size_t> error_;
  // With wanted names, each has a reader. With none, the other columns are kept as
  // numbers or text.
  std::vector<CellReader> readers_;
  std::vector<std::size_t> text_columns_;
  bool is_google_benchmark_ = false;
  // The status is in a column such as "correct", where 1 means that all went well.
  bool has_yes_or_no_ = false;
  PackedValues iterations_;
};

}  // namespace

void read_csv_recording(TextFile file, const Axes& wanted, Recording& recording) {
  CsvRecords(std::move(file), wanted, recording).read_all();
}

}  // namespace tune::io
