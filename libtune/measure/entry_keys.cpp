#include <libtune/measure/entry_keys.hpp>

#include <libtune/base/error.hpp>
#include <libtune/base/text.hpp>
#include <libtune/base/time_unit.hpp>
#include <libtune/format/csv_header.hpp>
#include <libtune/format/csv_number.hpp>
#include <libtune/measure/distinct_rows.hpp>

#include <algorithm>
#include <set>
#include <utility>

namespace tune {
namespace {

std::optional<std::size_t> column_named(const Recording& recording, const std::string& name) {
  auto found = std::ranges::find(recording.names, name);
  if (found == recording.names.end())
    found = std::ranges::find(recording.names, plain_column_name(name), plain_column_name);
  if (found == recording.names.end()) return std::nullopt;
  return static_cast<std::size_t>(found - recording.names.begin());
}

// pandas writes its index with no name, and reads that back as "Unnamed: 0".
bool numbers_the_rows(const std::string& name) {
  static const std::set<std::string> counters{
      "",    "index",  "repeat", "repetition", "repetition_index", "rep",
      "run", "run_id", "trial",  "sample",     "iteration",        "timestamp"};
  const std::string plain = plain_column_name(name);
  return counters.contains(plain) || plain.starts_with("unnamed:");
}

bool sounds_like_a_result(const std::string& name) {
  static const std::set<std::string> words{
      "gflops",   "tflops",     "flops",       "gflop",  "tflop",     "gops",      "tops",
      "gb",       "gib",        "gbs",         "gbps",   "bandwidth", "bw",        "throughput",
      "speedup",  "rate",       "efficiency",  "stddev", "stdev",     "std",       "cv",
      "noise",    "error",      "mean",        "median", "time",      "latency",   "cycles",
      "power",    "energy",     "temperature", "temp",   "clock",     "occupancy", "registers",
      "regs",     "iterations", "iters",       "calls",  "samples",   "date",      "host",
      "hostname", "commit"};
  const std::vector<std::string> parts = split(plain_column_name(name), "_");
  if (parts.size() > 1 && milliseconds_in(parts.back())) return true;
  return std::ranges::any_of(parts, [](const std::string& part) { return words.contains(part); });
}

// Their fingerprints, in order.
std::vector<std::uint64_t> distinct_rows(const Recording& recording,
                                         const std::vector<std::string>& names) {
  std::vector<std::size_t> columns;
  for (const std::string& name : names) {
    if (const auto column = column_named(recording, name)) columns.push_back(*column);
  }
  std::vector<std::uint64_t> rows;
  // Only as much of this is touched as the distinct rows need.
  rows.reserve(recording.measurements.size());
  std::size_t distinct = 0;
  const auto drop_repeats = [&] {
    std::ranges::sort(rows);
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    distinct = rows.size();
  };
  std::vector<Value> values(columns.size());
  for (const Measurement& measurement : recording.measurements) {
    for (std::size_t c = 0; c < columns.size(); ++c) values[c] = measurement.values[columns[c]];
    rows.push_back(fingerprint_of(values));
    if (rows.size() > 4 * distinct + 1024) drop_repeats();
  }
  drop_repeats();
  return rows;
}

std::ptrdiff_t count_common(const std::vector<std::uint64_t>& a,
                            const std::vector<std::uint64_t>& b) {
  return std::ranges::count_if(
      a, [&](std::uint64_t row) { return std::ranges::binary_search(b, row); });
}

bool has_fractions(const Recording& recording, const std::string& name) {
  const auto column = column_named(recording, name);
  const auto is_fraction = [&](const Measurement& measurement) {
    const std::string cell = to_string(measurement.values[*column]);
    const Value with_point = number_with_mark(cell, '.');
    return std::holds_alternative<double>(
        canonical(is_text(with_point) ? number_with_mark(cell, ',') : with_point));
  };
  return column && std::ranges::any_of(recording.measurements, is_fraction);
}

class KeyChooser {
 public:
  KeyChooser(const Recording& before, const Recording& after) : before_(before), after_(after) {}

  EntryKeys choose() {
    result_.keys = before_.names;
    for (const std::string& name : after_.names) {
      if (!column_named(before_, name)) result_.keys.push_back(name);
    }
    if (before_.may_have_results || after_.may_have_results) {
      leave_out_if(numbers_the_rows);
      leave_out_if([&](const std::string& name) { return is_surely_a_result(name); });
      leave_out_if([&](const std::string& name) { return is_needless_result(name); });
    }
    leave_out_if([&](const std::string& name) { return is_one_sided(name); });
    return result_;
  }

 private:
  // From the right, where results usually stand.
  template <class Test>
  void leave_out_if(Test test) {
    for (std::size_t k = result_.keys.size(); k-- > 0;) {
      const std::string name = result_.keys[k];
      if (!test(name)) continue;
      result_.left_out.insert(result_.left_out.begin(), name);
      result_.keys.erase(result_.keys.begin() + static_cast<std::ptrdiff_t>(k));
    }
  }

  // What was run recurs in the other file, and what was measured does not. This is the share of a
  // column's values that recur, on the side that has fewer.
  [[nodiscard]] double recurring_share(const std::string& name) const {
    const auto old_values = distinct_rows(before_, {name});
    const auto new_values = distinct_rows(after_, {name});
    const auto common = count_common(old_values, new_values);
    return static_cast<double>(common) /
           static_cast<double>(std::min(old_values.size(), new_values.size()));
  }

  [[nodiscard]] bool tells_rows_apart(const std::string& name) const {
    std::vector<std::string> others = result_.keys;
    std::erase(others, name);
    const auto loses_rows = [&](const Recording& recording) {
      const std::size_t without = distinct_rows(recording, others).size();
      return without < distinct_rows(recording, result_.keys).size();
    };
    return loses_rows(before_) || loses_rows(after_);
  }

  [[nodiscard]] bool may_be_a_result(const std::string& name) const {
    return sounds_like_a_result(name) || has_fractions(before_, name) ||
           has_fractions(after_, name);
  }

  [[nodiscard]] bool is_surely_a_result(const std::string& name) const {
    if (!may_be_a_result(name)) return false;
    if (recurring_share(name) < 0.5) return true;
    // Coarse results recur by chance, but then they split the entries differently in the two files.
    return sounds_like_a_result(name) && recurring_entries(name) < 0.9 * recurring_entries("");
  }

  // The share of the old entries that the new file has, by the keys that cannot be results and one
  // more.
  [[nodiscard]] double recurring_entries(const std::string& extra) const {
    std::vector<std::string> names = result_.keys;
    std::erase_if(names, [&](const std::string& name) {
      return name != extra && sounds_like_a_result(name);
    });
    const auto old_rows = distinct_rows(before_, names);
    const auto new_rows = distinct_rows(after_, names);
    const auto common = count_common(old_rows, new_rows);
    return static_cast<double>(common) / static_cast<double>(old_rows.size());
  }

  [[nodiscard]] bool is_needless_result(const std::string& name) const {
    return result_.keys.size() > 1 && may_be_a_result(name) && !tells_rows_apart(name);
  }

  [[nodiscard]] bool is_one_sided(const std::string& name) const {
    const bool in_old = column_named(before_, name).has_value();
    if (in_old && column_named(after_, name)) return false;
    if (!tells_rows_apart(name)) return true;
    throw Error({(in_old ? before_ : after_).file},
                quote(name) + " varies here, and is not in " +
                    printable((in_old ? after_ : before_).file) +
                    "; name the columns that identify an entry with --key");
  }

  const Recording& before_;
  const Recording& after_;
  EntryKeys result_;
};

std::string entry_name(const Measurement& measurement, const std::vector<std::string>& keys,
                       const std::vector<std::size_t>& columns) {
  std::string name = keys.empty() ? "the run" : "";
  for (std::size_t k = 0; k < keys.size(); ++k) {
    const Value value = plain_form(measurement.values[columns[k]]);
    if (k > 0) name += ' ';
    if (keys.size() > 1 || !is_text(value)) name.append(keys[k]).append("=");
    name += to_string(value);
  }
  return name;
}

}  // namespace

EntryKeys infer_keys(const Recording& before, const Recording& after) {
  return KeyChooser(before, after).choose();
}

Timings timings_of(Recording recording, const std::vector<std::string>& keys) {
  std::vector<std::size_t> columns;
  for (const std::string& key : keys) {
    const auto column = column_named(recording, key);
    if (!column)
      throw Error({recording.file},
                  "there is no column " + quote(key) + suggestion(key, recording.names));
    columns.push_back(*column);
  }
  return Timings([&](const Timings::Add& add) {
    // They are let go before the timings are merged.
    const Measurements measurements = std::move(recording.measurements);
    for (const Measurement& measurement : measurements)
      add(entry_name(measurement, keys, columns), measurement);
  });
}

}  // namespace tune
