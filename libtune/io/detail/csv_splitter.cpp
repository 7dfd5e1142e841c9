#include <libtune/io/detail/csv_splitter.hpp>

#include <libtune/core/limits.hpp>
#include <libtune/core/text.hpp>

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
  auto& cells = splitter.row_.cells;
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  splitter.row_.line = splitter.line_;
  splitter.row_bytes_ = 0;
  if (cells.empty()) return;
  const std::size_t size = cells.size();
  splitter.rows.push_back(std::exchange(splitter.row_, {}));
  cells.reserve(size);
}

void CsvSplitter::feed(std::string_view bytes) {
  require_text(bytes, path_);
  // A line at a time, since libcsv does not count them.
  while (!bytes.empty()) {
    const auto* end = std::ranges::find_if(bytes, [](char c) { return c == '\n' || c == '\r'; });
    const std::string_view line(bytes.begin(), end == bytes.end() ? end : end + 1);
    row_bytes_ += line.size();
    if (row_bytes_ > limits::row_bytes) {
      throw Error({path_, line_},
                  fmt::format("a row is past the limit of {} bytes; is a quote left open?",
                              limits::row_bytes));
    }
    csv_parse(&parser_, line.data(), line.size(), on_cell, on_row, this);
    if (end != bytes.end() && !(line == "\n" && last_byte_ == '\r')) ++line_;
    last_byte_ = line.back();
    bytes.remove_prefix(line.size());
  }
}

void CsvSplitter::finish() { csv_fini(&parser_, on_cell, on_row, this); }

}  // namespace tune
