#include <libtune/format/detail/csv_splitter.hpp>

#include <libtune/base/limits.hpp>
#include <libtune/base/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace tune {

CsvSplitter::CsvSplitter(std::string path, char separator) : path_(std::move(path)) {
  csv_init(&parser_, 0);
  csv_set_delim(&parser_, static_cast<unsigned char>(separator));
}

CsvSplitter::~CsvSplitter() { csv_free(&parser_); }

void CsvSplitter::on_cell(void* bytes, std::size_t size, void* self) {
  static_cast<CsvSplitter*>(self)->row_.cells.emplace_back(
      trim({static_cast<const char*>(bytes), size}));
}

void CsvSplitter::on_row(int /*terminator*/, void* self) {
  auto& splitter = *static_cast<CsvSplitter*>(self);
  CsvRow& row = splitter.row_;
  row.width = row.cells.size();
  row.line = splitter.row_line_;
  while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
  splitter.row_bytes_ = 0;
  if (row.cells.empty()) return;
  splitter.rows.push_back(std::exchange(row, {}));
  row.cells.reserve(splitter.rows.back().width);
}

void CsvSplitter::feed_line(std::string_view line) {
  const bool starts_row = row_bytes_ == 0;
  if (starts_row) {
    row_line_ = line_;
    // Files that were joined end to end each have their mark.
    if (line.starts_with("\uFEFF")) line.remove_prefix(3);
    if (line == "\n" || line == "\r") return;
  }
  row_bytes_ += line.size();
  if (row_bytes_ > limits::row_bytes) {
    fault = Error({path_, row_line_},
                  fmt::format("a row is past the limit of {} bytes; is a quote left open?",
                              limits::row_bytes));
    return;
  }
  // A stray quote is harmless within a line. Across lines it swallows rows, so it has to be closed
  // as the rules say.
  csv_set_opts(&parser_, line_ > row_line_ ? CSV_STRICT : 0);
  if (csv_parse(&parser_, line.data(), line.size(), on_cell, on_row, this) != line.size())
    fail_on_open_quote();
  // A line of spaces is no row.
  if (starts_row && trim(line).empty() && line.find_first_of("\r\n") != std::string_view::npos)
    row_bytes_ = 0;
}

void CsvSplitter::fail_on_open_quote() {
  fault = Error({path_, row_line_},
                "a quote opens here and is not closed, so no row from here on can be read");
}

void CsvSplitter::feed(std::string_view text) {
  require_text(text, path_);
  // A line at a time, since libcsv does not count them.
  while (!text.empty() && !fault) {
    const auto* end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
    const std::string_view line(text.begin(), end == text.end() ? end : end + 1);
    feed_line(line);
    if (end != text.end() && !(line == "\n" && last_byte_ == '\r')) ++line_;
    last_byte_ = line.back();
    text.remove_prefix(line.size());
  }
}

void CsvSplitter::finish() {
  if (fault) return;
  csv_set_opts(&parser_, CSV_STRICT | CSV_STRICT_FINI);
  if (csv_fini(&parser_, on_cell, on_row, this) != 0) fail_on_open_quote();
}

}  // namespace tune
