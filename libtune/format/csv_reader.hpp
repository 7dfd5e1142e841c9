#pragma once

#include <libtune/base/error.hpp>
#include <libtune/base/value.hpp>
#include <libtune/os/text_file.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tune {

struct CsvRow {
  int line = 0;
  /// Without the empty ones at the end, which `width` counts.
  std::vector<std::string> cells{};
  std::size_t width = 0;
};

class CsvSplitter;
class WantedNames;

/// Streams a table as people and spreadsheets save it: with commas, semicolons, tabs or bars, a
/// title above the header, empty rows, and decimal commas.
class CsvReader {
 public:
  /// The header is the first row that has the most of the `wanted` names; it must have one.
  CsvReader(TextFile file, std::vector<std::string> wanted);
  CsvReader(const std::string& path, std::vector<std::string> wanted)
      : CsvReader(TextFile(path), std::move(wanted)) {}

  /// The column with one of the wanted names, in any letter case. Throws if there are two, or if
  /// there is none but another column's name looks like a slip for it.
  [[nodiscard]] std::optional<std::size_t> column(const std::string& name) const;
  /// The same, without the check for slips.
  [[nodiscard]] std::optional<std::size_t> exact_column(const std::string& name) const;
  [[nodiscard]] const CsvRow& header() const { return header_; }

  /// Says that a column holds numbers, before the first row is read. Only such columns show which
  /// decimal mark the file uses.
  void expect_numbers(std::size_t column, bool whole);

  /// The next row that is not empty. Throws if the rest of the file cannot be read.
  std::optional<CsvRow> next();

  /// Whether this is the last row, and no line break follows it.
  [[nodiscard]] bool is_unterminated(const CsvRow& row) const {
    return row.line == unterminated_line_;
  }

  /// These throw for an empty cell, and for a row with more cells than the header.
  [[nodiscard]] std::string text(const CsvRow& row, std::size_t column) const;
  /// A number or a boolean. Throws for other text, and for a number that reads two ways.
  [[nodiscard]] Value number(const CsvRow& row, std::size_t column) const {
    return number(row, column, text(row, column));
  }
  /// The same for a part of the cell.
  [[nodiscard]] Value number(const CsvRow& row, std::size_t column,
                             const std::string& digits) const;

  /// For a column of unknown kind: a number that is written in the file's own way, or else the
  /// text.
  [[nodiscard]] Value number_or_text(const CsvRow& row, std::size_t column) const;

  [[noreturn]] void fail(const CsvRow& row, std::size_t column, const std::string& cause) const;

 private:
  [[nodiscard]] bool is_repeated_header(const CsvRow& row) const;
  void refuse_swallowed_rows(const CsvRow& row) const;
  /// Zero if nothing shows which it is.
  [[nodiscard]] char decimal_mark(std::size_t column) const;

  std::shared_ptr<const WantedNames> wanted_;
  TextFile file_;
  std::shared_ptr<CsvSplitter> splitter_;
  bool ended_ = false;
  int unterminated_line_ = 0;
  char separator_ = ',';
  CsvRow header_;
  /// Those in the first piece of the file, which show its decimal mark.
  std::vector<CsvRow> first_rows_;
  /// For each column, the decimal mark that its own cells show, or zero.
  std::vector<char> marks_;
};

}  // namespace tune
