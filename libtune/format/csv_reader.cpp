#include <libtune/format/csv_reader.hpp>

#include <libtune/base/text.hpp>
#include <libtune/format/csv_header.hpp>
#include <libtune/format/csv_number.hpp>
#include <libtune/format/detail/csv_splitter.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace tune {

CsvReader::CsvReader(TextFile file, std::vector<std::string> wanted)
    : wanted_(std::make_shared<WantedNames>(std::move(wanted))), file_(std::move(file)) {
  const std::string start = file_.read();
  CsvLayout layout = find_layout(start, file_.path(), *wanted_);
  separator_ = layout.separator;
  header_ = std::move(layout.header);
  first_rows_ = std::move(layout.first_rows);
  marks_.resize(header_.cells.size());
  splitter_ = std::make_shared<CsvSplitter>(file_.path(), separator_);
  splitter_->feed(start);
  std::erase_if(splitter_->rows, [&](const CsvRow& row) { return row.line <= header_.line; });
}

std::optional<std::size_t> CsvReader::exact_column(const std::string& name) const {
  const auto& cells = header_.cells;
  const bool exact = std::ranges::count(cells, name) > 0;
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::string* spelled = exact ? &cells[i] : wanted_->spelled_by(cells[i]);
    if (spelled == nullptr || *spelled != name) continue;
    if (found)
      throw Error({file_.path(), header_.line}, "there are two columns for " + quote(name));
    found = i;
  }
  return found;
}

std::optional<std::size_t> CsvReader::column(const std::string& name) const {
  if (const std::optional<std::size_t> found = exact_column(name)) return found;
  for (const std::string& cell : header_.cells) {
    if (wanted_->spelled_by(cell) != nullptr || !is_slip_for(cell, name)) continue;
    throw Error({file_.path(), header_.line},
                "there is no column " + quote(name) + ", but there is " + quote(cell) +
                    "; correct the name or, if it is something else, make it less alike");
  }
  return std::nullopt;
}

void CsvReader::expect_numbers(std::size_t column, bool whole) {
  for (const CsvRow& row : first_rows_) {
    if (column >= row.cells.size()) continue;
    const Value with_point = number_with_mark(row.cells[column], '.');
    const Value with_comma = number_with_mark(row.cells[column], ',');
    if (is_text(with_point) == is_text(with_comma)) continue;
    const bool is_point = is_text(with_comma);
    // A cell that is about to be refused shows nothing.
    if (whole &&
        !std::holds_alternative<std::int64_t>(canonical(is_point ? with_point : with_comma)))
      continue;
    marks_[column] = is_point ? '.' : ',';
    return;
  }
}

char CsvReader::decimal_mark(std::size_t column) const {
  if (marks_[column] != 0) return marks_[column];
  // Spreadsheets write semicolons where the comma is the decimal mark.
  if (separator_ == ',') return '.';
  const bool points = std::ranges::count(marks_, '.') > 0;
  const bool commas = std::ranges::count(marks_, ',') > 0;
  if (points == commas) return 0;
  return points ? '.' : ',';
}

// Files that were joined end to end repeat their header. Throws for one with other columns.
bool CsvReader::is_repeated_header(const CsvRow& row) const {
  const auto starts_with_digit = [](const std::string& cell) {
    return cell.find_first_of("0123456789") == 0;
  };
  if (std::ranges::any_of(row.cells, starts_with_digit)) return false;
  if (std::ranges::equal(row.cells, header_.cells, {}, plain_column_name, plain_column_name))
    return true;
  const auto is_name = [&](const std::string& cell) {
    return wanted_->spelled_by(cell) != nullptr || std::ranges::count(header_.cells, cell) > 0;
  };
  if (2 * std::ranges::count_if(row.cells, is_name) <= std::ssize(row.cells)) return false;
  throw Error({file_.path(), row.line}, fmt::format("this header has other columns than the one in "
                                                    "line {}, so no row from here on can be read",
                                                    header_.line));
}

// Two stray quotes make one cell of all that lies between them.
void CsvReader::refuse_swallowed_rows(const CsvRow& row) const {
  for (const std::string& cell : row.cells) {
    const std::size_t line_end = cell.find_first_of("\r\n");
    if (line_end == std::string::npos) continue;
    for (const std::string& line : split(cell.substr(line_end), "\r\n")) {
      const bool is_as_wide = std::ranges::count(line, separator_) + 1 >= std::ssize(header_.cells);
      if (is_as_wide && std::ranges::any_of(split(line, {&separator_, 1}), is_csv_number))
        throw Error({file_.path(), row.line},
                    "a quote opens here and takes in what looks like a row: " + quote(line));
    }
  }
}

std::optional<CsvRow> CsvReader::next() {
  while (true) {
    if (!splitter_->rows.empty()) {
      CsvRow row = std::move(splitter_->rows.front());
      splitter_->rows.pop_front();
      if (is_repeated_header(row)) continue;
      refuse_swallowed_rows(row);
      return row;
    }
    if (splitter_->fault) throw Error(*splitter_->fault);
    if (ended_) return std::nullopt;
    const std::string piece = file_.read();
    ended_ = piece.empty();
    if (!ended_) {
      splitter_->feed(piece);
      continue;
    }
    splitter_->finish();
    if (!splitter_->rows.empty()) unterminated_line_ = splitter_->rows.back().line;
  }
}

void CsvReader::fail(const CsvRow& row, std::size_t column, const std::string& cause) const {
  throw Error({file_.path(), row.line}, printable(header_.cells[column]) + ": " + cause);
}

std::string CsvReader::text(const CsvRow& row, std::size_t column) const {
  if (row.cells.size() > header_.cells.size()) {
    throw Error({file_.path(), row.line}, fmt::format("the row has {} cells, and the header {}",
                                                      row.cells.size(), header_.cells.size()));
  }
  if (column >= row.cells.size() || row.cells[column].empty())
    fail(row, column, "the cell is empty");
  const std::string& cell = row.cells[column];
  // The apostrophe that keeps a spreadsheet from taking text for a formula.
  return cell[0] == '\'' && cell.find_first_of("=+-@") == 1 ? cell.substr(1) : cell;
}

Value CsvReader::number_or_text(const CsvRow& row, std::size_t column) const {
  std::string cell = text(row, column);
  const char mark = decimal_mark(column);
  if (mark == 0) return is_csv_number(cell) ? number(row, column, cell) : std::move(cell);
  const Value value = number_with_mark(cell, mark);
  return is_text(value) ? std::move(cell) : value;
}

Value CsvReader::number(const CsvRow& row, std::size_t column, const std::string& digits) const {
  const char mark = decimal_mark(column);
  Value value = number_with_mark(digits, mark == 0 ? '.' : mark);
  // Unless the column itself has shown its mark, a cell that can be read in only one way is.
  if (mark == 0 || (is_text(value) && marks_[column] == 0)) {
    const Value other = number_with_mark(digits, mark == ',' ? '.' : ',');
    if (is_text(value)) value = other;
    if (!is_text(other) && value != other) {
      fail(row, column,
           quote(digits) + " may be " + to_string(value) + " or " + to_string(other) +
               "; save the file with commas between cells, and a point as the decimal mark");
    }
  }
  if (is_text(value)) fail(row, column, "expected a number, not " + quote(digits));
  return value;
}

}  // namespace tune
