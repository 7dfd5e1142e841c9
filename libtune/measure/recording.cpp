#include <libtune/measure/recording.hpp>

#include <libtune/base/text.hpp>
#include <libtune/base/time_unit.hpp>
#include <libtune/measure/detail/recording_formats.hpp>

#include <algorithm>

namespace tune {

void io::choose_names(Recording& recording, const std::vector<std::string>& present,
                      const Axes& wanted) {
  if (wanted.empty()) recording.names = present;
  for (const Axis& axis : wanted) {
    if (std::ranges::count(present, axis.name) > 0) recording.names.push_back(axis.name);
  }
  if (recording.names.empty() && !wanted.empty())
    throw Error({recording.file},
                "it has none of the spec's parameters, but " + quote(join(present)));
}

Value io::as_wanted(const Value& value, const std::string& name, const Axes& wanted) {
  if (!is_text(value)) return value;
  const auto axis = std::ranges::find(wanted, name, &Axis::name);
  if (axis == wanted.end() || std::ranges::all_of(axis->values, is_text) ||
      std::ranges::count(axis->values, value) > 0)
    return value;
  return parse_value(std::get<std::string>(value));
}

std::optional<double> io::positive_number(const std::optional<Field>& field) {
  if (!field || field->kind() != Document::Kind::scalar) return std::nullopt;
  const std::optional<double> number =
      to_number(is_text(field->value()) ? parse_value(field->text()) : field->value());
  return number > 0 ? number : std::nullopt;
}

double io::unit_of(const std::optional<Field>& unit, double otherwise) {
  if (!unit || unit->text().empty()) return otherwise;
  const std::optional<double> unit_ms = milliseconds_in(unit->text());
  if (!unit_ms) unit->fail("unknown unit of time " + quote(unit->text()));
  return *unit_ms;
}

Recording read_recording(const std::string& path, const Axes& wanted) {
  Recording recording{.file = path};
  TextFile file(path);
  if (trim(file.peek()).starts_with('<'))
    throw Error({path}, "XML is not read; KTT can write JSON instead");
  if (starts_as_json(file.peek())) {
    const JsonRecords json(std::move(file), io::record_holders);
    recording.cut_short = json.is_cut_short();
    recording.is_open_cache =
        json.root().find(io::cache_entries.key) && json.ends_between_records();
    if (!io::read_tuner_results(json, wanted, recording) &&
        !io::read_benchmark_results(json, wanted, recording)) {
      throw Error({path},
                  "this JSON is not from Google Benchmark, nvbench, Kernel Tuner, KTT or tune "
                  "search, and is not T4");
    }
  } else {
    io::read_csv_recording(std::move(file), wanted, recording);
  }
  if (recording.measurements.empty()) throw Error({path}, "there are no measurements in it");
  return recording;
}

}  // namespace tune
