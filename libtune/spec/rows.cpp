#include <libtune/spec/rows.hpp>

#include <libtune/base/limits.hpp>
#include <libtune/base/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tune {

CellReader::CellReader(CsvReader& file, const Axis& axis, std::size_t column) : column_(column) {
  for (const Value& value : axis.values) {
    if (is_text(value)) texts_.push_back(std::get<std::string>(value));
    has_numbers_ = has_numbers_ || !is_text(value);
    has_floats_ = has_floats_ || std::holds_alternative<double>(value);
  }
  std::ranges::sort(texts_);
  if (texts_.empty()) file.expect_numbers(column, !has_floats_);
}

Value CellReader::read(const CsvReader& file, const CsvRow& row) const {
  if (!texts_.empty()) {
    std::string text = file.text(row, column_);
    if (std::ranges::binary_search(texts_, text)) return text;
    const auto alike =
        std::ranges::find_if(texts_, [&](const auto& t) { return same_ignoring_case(t, text); });
    if (alike != texts_.end()) return *alike;
    if (!has_numbers_ || is_text(parse_value(text))) return text;
  }
  Value value = file.number(row, column_);
  const auto* real = std::get_if<double>(&value);
  if (real == nullptr || has_floats_) return value;
  if (*real != std::floor(*real) || std::abs(*real) > 0x1p53) {
    file.fail(row, column_, "expected a whole number, not " + quote(file.text(row, column_)));
  }
  return static_cast<std::int64_t>(*real);
}

Rows read_rows(const std::string& path, const Axes& axes) {
  CsvReader file(path, names_of(axes));
  Rows rows;
  std::vector<CellReader> readers;
  for (const Axis& axis : axes) {
    if (const auto column = file.column(axis.name)) {
      rows.names.push_back(axis.name);
      readers.emplace_back(file, axis, *column);
    }
  }
  rows.columns.resize(readers.size());
  while (const auto row = file.next()) {
    if (rows.columns[0].size() == limits::list_values) {
      throw Error({path, row->line},
                  fmt::format("the file is past the limit of {} rows", limits::list_values));
    }
    for (std::size_t c = 0; c < readers.size(); ++c)
      rows.columns[c].push_back(readers[c].read(file, *row));
  }
  if (rows.columns[0].empty())
    throw Error({path, file.header().line}, "there are no rows below the header");
  return rows;
}

}  // namespace tune
