#include <libtune/format/csv_header.hpp>

#include <libtune/base/text.hpp>
#include <libtune/format/csv_number.hpp>
#include <libtune/format/detail/csv_splitter.hpp>

#include <boost/algorithm/string/replace.hpp>

#include <algorithm>

namespace tune {
namespace {

std::ptrdiff_t count_wanted(const CsvRow& row, const WantedNames& wanted) {
  return std::ranges::count_if(
      row.cells, [&](const std::string& cell) { return wanted.spelled_by(cell) != nullptr; });
}

bool has_number(const CsvRow& row) { return std::ranges::any_of(row.cells, is_csv_number); }

// Whether `row`, which is above the header, is data and not part of a title: it either has the
// shape of the first row below the header, or stands below a header of its own.
bool is_data(const std::deque<CsvRow>& rows, std::size_t row, std::size_t header,
             const WantedNames& wanted) {
  const std::vector<std::string>& cells = rows[row].cells;
  const bool like_the_data =
      header + 1 < rows.size() && std::ranges::count_if(cells, is_csv_number) > 1 &&
      std::ranges::equal(cells, rows[header + 1].cells, {}, is_csv_number, is_csv_number);
  if (like_the_data) return true;
  if (row == 0 || has_number(rows[row - 1])) return false;
  const std::vector<std::string>& above = rows[row - 1].cells;
  for (std::size_t c = 0; c < std::min(above.size(), cells.size()); ++c) {
    if (wanted.spelled_by(above[c]) != nullptr && is_csv_number(cells[c])) return true;
  }
  return false;
}

}  // namespace

std::string plain_column_name(std::string_view name) {
  std::string text = lower_case(name);
  for (const char* micro : {"\u00B5", "\u03BC"}) boost::replace_all(text, micro, "u");
  return join(split(text, " -_()[]/"), "_");
}

WantedNames::WantedNames(std::vector<std::string> names) : names_(std::move(names)) {
  for (std::size_t i = 0; i < names_.size(); ++i)
    by_plain_name_.try_emplace(plain_column_name(names_[i]), i);
}

const std::string* WantedNames::spelled_by(const std::string& cell) const {
  const auto found = by_plain_name_.find(plain_column_name(cell));
  if (found == by_plain_name_.end()) return nullptr;
  // Two names may differ only in case.
  const auto exact = std::ranges::find(names_, cell);
  return exact != names_.end() ? &*exact : &names_[found->second];
}

bool is_slip_for(const std::string& cell, const std::string& name) {
  std::string written = plain_column_name(cell);
  std::string meant = plain_column_name(name);
  std::erase(written, '_');
  std::erase(meant, '_');
  if (written == meant) return !written.empty();
  // A change of the first letter, or of one letter in a short name, mostly gives another word.
  if (written.empty() || meant.size() < 3 || written[0] != meant[0]) return false;
  if (written == meant + "s" || meant == written + "s") return true;
  const std::size_t distance = edit_distance(written, meant);
  if (distance == 1 && std::ranges::is_permutation(written, meant)) return true;
  return meant.size() >= 5 && distance <= (meant.size() >= 8 ? 2 : 1);
}

CsvLayout find_layout(std::string_view start, const std::string& path, const WantedNames& wanted) {
  constexpr std::size_t most_title_rows = 50;
  CsvLayout layout;
  std::deque<CsvRow> rows;
  std::size_t header = 0;
  std::ptrdiff_t most_wanted = 0;
  std::vector<std::string> first_row;
  for (const char separator : {',', ';', '\t', '|'}) {
    CsvSplitter trial(path, separator);
    trial.feed(start);
    trial.finish();
    if (trial.rows.empty() && trial.fault && separator == ',') throw Error(*trial.fault);

    if (!trial.rows.empty() && trial.rows[0].cells.size() > first_row.size())
      first_row = trial.rows[0].cells;
    for (std::size_t row = 0; row < std::min(trial.rows.size(), most_title_rows); ++row) {
      const std::ptrdiff_t count = count_wanted(trial.rows[row], wanted);
      if (count <= most_wanted) continue;
      most_wanted = count;
      layout = {separator, trial.rows[row]};
      rows = trial.rows;
      header = row;
    }
  }
  if (most_wanted == 0) {
    constexpr std::size_t most_named = 16;
    std::vector<std::string> named = wanted.all();
    if (named.size() > most_named) {
      named.resize(most_named);
      named.emplace_back("...");
    }
    throw Error({path}, "no header names any of " + printable(join(named)) +
                            (first_row.empty() ? "; the file is empty"
                                               : "; the first row has " + quote(join(first_row))));
  }
  for (std::size_t row = 0; row < header; ++row) {
    if (!is_data(rows, row, header, wanted)) continue;
    throw Error({path, rows[row].line},
                "this row of data is above the header in line " +
                    std::to_string(layout.header.line) +
                    "; keep one header, with all the columns, above all the rows");
  }
  layout.first_rows.assign(rows.begin() + static_cast<std::ptrdiff_t>(header) + 1, rows.end());
  return layout;
}

}  // namespace tune
