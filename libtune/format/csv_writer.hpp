#pragma once

#include <libtune/format/output.hpp>
#include <libtune/format/record.hpp>

#include <string>
#include <vector>

namespace tune {

/// A cell's text: quoted if need be, and never something that a spreadsheet would run.
std::string csv_cell(std::string_view text);
std::string csv_cell(const Value& value);

/// Writes each whole record as a row, under a header that it takes from the first. The members of
/// `config` and `problem` are columns under their own names, those of another object have its name
/// before theirs, `block`, `grid` and `cluster` have a column a dimension, and any other list is
/// one cell.
class CsvWriter final : public RecordWriter {
 public:
  /// With `header_only`, the first record gives the header and no row.
  explicit CsvWriter(Output& out, bool header_only = false)
      : out_(out), header_only_(header_only) {}

  void open(Nest nest) override;
  void close(Nest nest) override;
  void key(std::string_view name) override { key_ = name; }
  void null() override { cell(""); }
  void boolean(bool value) override { cell(value ? "True" : "False"); }
  void integer(std::int64_t value) override;
  void real(double value) override;
  void text(std::string_view value) override;

 private:
  struct Column {
    std::string name;
    bool users_name = false;
  };

  void cell(std::string_view text);
  void end_row();

  Output& out_;
  bool header_only_;
  bool has_header_ = false;
  std::vector<Column> columns_;
  std::vector<std::string> parents_;
  std::string key_;
  std::string row_;
  std::optional<std::size_t> dimension_;
  std::optional<std::string> joined_;
};

}  // namespace tune
