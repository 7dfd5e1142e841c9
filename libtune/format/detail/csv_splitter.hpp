#pragma once

#include <libtune/format/csv_reader.hpp>

#include <csv.h>

#include <deque>
#include <string_view>

namespace tune {

/// Cuts text into rows of trimmed cells, and leaves out the rows that are empty.
class CsvSplitter {
 public:
  CsvSplitter(std::string path, char separator);
  CsvSplitter(const CsvSplitter&) = delete;
  CsvSplitter& operator=(const CsvSplitter&) = delete;
  ~CsvSplitter();

  void feed(std::string_view text);
  void finish();

  std::deque<CsvRow> rows;
  /// Why there are no rows after those.
  std::optional<Error> fault;

 private:
  static void on_cell(void* bytes, std::size_t size, void* self);
  static void on_row(int terminator, void* self);
  void feed_line(std::string_view line);
  void fail_on_open_quote();

  std::string path_;
  csv_parser parser_{};
  CsvRow row_;
  int line_ = 1;
  int row_line_ = 1;
  char last_byte_ = 0;
  std::size_t row_bytes_ = 0;
};

}  // namespace tune
