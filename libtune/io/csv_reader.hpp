#pragma once

#include <libtune/core/error.hpp>
#include <libtune/core/file.hpp>
#include <libtune/core/value.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tune {

struct CsvRow {
  int line = 0;
  std::vector<std::string> cells{};
};

class CsvSplitter;

/// Streams a table as people and spreadsheets save it: with commas, semicolons, tabs or bars, a
/// title above the header, empty rows, and decimal commas.
class CsvReader {
 public:
  /// The header is the first row that has the most of the `wanted` names; it must have one.
  CsvReader(InputFile file, std::string path, std::vector<std::string> wanted);
  CsvReader(const std::string& path, std::vector<std::string> wanted)
      : CsvReader(InputFile(path), path, std::move(wanted)) {}

  /// The column with one of the wanted names, in any letter case. Throws if there are two, or if
  /// there is none but another column's name looks like a slip for it.
  [[nodiscard]] std::optional<std::size_t> column(const std::string& name) const;
  /// The same, without the check for slips.
  [[nodiscard]] std::optional<std::size_t> exact_column(const std::string& name) const;
  [[nodiscard]] const CsvRow& header() const { return header_; }

  /// The next row that is not empty.
  std::optional<CsvRow> next();

  /// Whether this is the last row, and no line break follows it.
  [[nodiscard]] bool is_unterminated(const CsvRow& row) const {
    return row.line == unterminated_line_;
  }

  /// These throw for an empty cell, and for a row with more cells than the header.
  [[nodiscard]] std::string text(const CsvRow& row, std::size_t column) const;
  /// A number or a boolean. Throws for other text, and for a number that reads two ways.
  [[nodiscard]] Value number(const CsvRow& row, std::size_t column) const;

  [[noreturn]] void fail(const CsvRow& row, std::size_t column, const std::string& cause) const;

 private:
  [[nodiscard]] std::optional<std::string> wanted_name(const std::string& cell) const;
  void find_header(std::string_view start);

  std::string path_;
  std::vector<std::string> wanted_;
  InputFile file_;
  std::shared_ptr<CsvSplitter> splitter_;
  bool ended_ = false;
  int unterminated_line_ = 0;
  CsvRow header_;
  char decimal_mark_ = 0;  // unless the file shows which it uses
};

}  // namespace tune
