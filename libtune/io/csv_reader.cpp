#include <libtune/io/csv_reader.hpp>

#include <libtune/core/text.hpp>
#include <libtune/io/detail/csv_splitter.hpp>

#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <ranges>

namespace tune {
namespace {

std::string plain(std::string_view name) {
  std::string text = lower_case(name);
  std::ranges::replace_if(text, [](char c) { return c == ' ' || c == '-'; }, '_');
  std::erase_if(text, [](char c) { return c == '(' || c == ')' || c == '[' || c == ']'; });
  return text;
}

// Whether `mark` stands between groups of three digits, as in 1,024 or 1.048.576,5.
bool has_groups(std::string_view text, char mark) {
  if (text.starts_with('-')) text.remove_prefix(1);
  text = text.substr(0, text.find(mark == ',' ? '.' : ','));
  const std::size_t first = text.find(mark);
  if (first == 0 || first > 3 || text[0] == '0' || (text.size() - first) % 4 != 0) return false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool between = i >= first && (i - first) % 4 == 0;
    if (between ? text[i] != mark : text[i] < '0' || text[i] > '9') return false;
  }
  return true;
}

Value with_decimal_mark(std::string text, char mark) {
  const char group = mark == ',' ? '.' : ',';
  if (has_groups(text, group)) std::erase(text, group);
  if (has_groups(text, ' ')) std::erase(text, ' ');
  if (text.find(group) != std::string::npos) return text;
  std::ranges::replace(text, mark, '.');
  return parse_value(text);
}

// The mark in the first number that can be read in only one way, or zero.
char decimal_mark_of(const std::deque<CsvRow>& rows) {
  for (const CsvRow& row : rows) {
    for (const std::string& cell : row.cells) {
      const bool point = !is_text(with_decimal_mark(cell, '.'));
      if (point == is_text(with_decimal_mark(cell, ','))) return point ? '.' : ',';
    }
  }
  return 0;
}

}  // namespace

CsvReader::CsvReader(InputFile file, std::string path, std::vector<std::string> wanted)
    : path_(std::move(path)), wanted_(std::move(wanted)), file_(std::move(file)) {
  const std::string start = file_.read();
  find_header(std::string_view(start).substr(start.starts_with("\xEF\xBB\xBF") ? 3 : 0));
}

std::optional<std::string> CsvReader::wanted_name(const std::string& cell) const {
  if (std::ranges::count(wanted_, cell) > 0) return cell;
  const auto found = std::ranges::find(wanted_, plain(cell), plain);
  return found == wanted_.end() ? std::nullopt : std::optional(*found);
}

void CsvReader::find_header(std::string_view start) {
  constexpr std::size_t most_title_rows = 50;
  std::ptrdiff_t best = 0;
  char separator = 0;
  std::vector<std::string> first_row;
  for (const char candidate : {',', ';', '\t', '|'}) {
    CsvSplitter trial(path_, candidate);
    trial.feed(start);
    trial.finish();
    if (!trial.rows.empty() && trial.rows[0].cells.size() > first_row.size())
      first_row = trial.rows[0].cells;
    for (const CsvRow& row : trial.rows | std::views::take(most_title_rows)) {
      const auto matches = std::ranges::count_if(
          row.cells, [&](const auto& cell) { return wanted_name(cell).has_value(); });
      if (matches <= best) continue;
      best = matches;
      separator = candidate;
      header_ = row;
    }
  }
  if (separator == 0) {
    throw Error({path_}, "no header names any of " + printable(join(wanted_)) +
                             (first_row.empty() ? "; the file is empty"
                                                : "; the first row has " + quote(join(first_row))));
  }
  splitter_ = std::make_shared<CsvSplitter>(path_, separator);
  splitter_->feed(start);
  std::erase_if(splitter_->rows, [&](const CsvRow& row) { return row.line <= header_.line; });
  decimal_mark_ = decimal_mark_of(splitter_->rows);
  // Semicolons are what spreadsheets write where the comma is the decimal mark.
  if (decimal_mark_ == 0 && separator == ',') decimal_mark_ = '.';
}

std::optional<std::size_t> CsvReader::exact_column(const std::string& name) const {
  const auto& cells = header_.cells;
  const bool exact = std::ranges::count(cells, name) > 0;
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (exact ? cells[i] != name : wanted_name(cells[i]) != name) continue;
    if (found) throw Error({path_, header_.line}, "there are two columns for " + quote(name));
    found = i;
  }
  return found;
}

std::optional<std::size_t> CsvReader::column(const std::string& name) const {
  const auto& cells = header_.cells;
  const std::optional<std::size_t> found = exact_column(name);
  for (std::size_t i = 0; i < cells.size() && !found; ++i) {
    const std::size_t allowed = name.size() < 2 ? 0 : name.size() < 8 ? 1 : 2;
    if (wanted_name(cells[i]) || cells[i].empty() || edit_distance(cells[i], name) > allowed)
      continue;
    throw Error({path_, header_.line},
                "there is no column " + quote(name) + ", but there is " + quote(cells[i]) +
                    "; correct the name or, if it is something else, make it less alike");
  }
  return found;
}

std::optional<CsvRow> CsvReader::next() {
  while (!splitter_->rows.empty() || !ended_) {
    if (splitter_->rows.empty()) {
      const std::string piece = file_.read();
      ended_ = piece.empty();
      ended_ ? splitter_->finish() : splitter_->feed(piece);
      if (ended_ && !splitter_->rows.empty()) unterminated_line_ = splitter_->rows.back().line;
      continue;
    }
    CsvRow row = std::move(splitter_->rows.front());
    splitter_->rows.pop_front();
    // Files that were joined end to end repeat their header.
    if (row.cells != header_.cells) return row;
  }
  return std::nullopt;
}

void CsvReader::fail(const CsvRow& row, std::size_t column, const std::string& cause) const {
  throw Error({path_, row.line}, printable(header_.cells[column]) + ": " + cause);
}

std::string CsvReader::text(const CsvRow& row, std::size_t column) const {
  if (row.cells.size() > header_.cells.size()) {
    throw Error({path_, row.line}, "the row has " + std::to_string(row.cells.size()) +
                                       " cells, and the header " +
                                       std::to_string(header_.cells.size()));
  }
  if (column >= row.cells.size() || row.cells[column].empty())
    fail(row, column, "the cell is empty");
  const std::string& cell = row.cells[column];
  // The apostrophe that keeps a spreadsheet from taking text for a formula.
  return cell[0] == '\'' && cell.find_first_of("=+-@") == 1 ? cell.substr(1) : cell;
}

Value CsvReader::number(const CsvRow& row, std::size_t column) const {
  std::string cell = text(row, column);
  for (const char* no_break_space : {"\u00A0", "\u202F"})
    boost::replace_all(cell, no_break_space, " ");
  const bool marked = cell.find_first_of("., ") != std::string::npos;
  Value value = marked ? with_decimal_mark(cell, decimal_mark_ == 0 ? '.' : decimal_mark_)
                       : parse_value(cell);
  if (marked && decimal_mark_ == 0) {
    const Value other = with_decimal_mark(cell, ',');
    if (is_text(value)) value = other;
    if (!is_text(other) && value != other) {
      fail(row, column,
           quote(cell) + " may be " + to_string(value) + " or " + to_string(other) +
               "; save the file with commas between cells, and a point as the decimal mark");
    }
  }
  if (is_text(value)) fail(row, column, "expected a number, not " + quote(cell));
  return value;
}

}  // namespace tune
