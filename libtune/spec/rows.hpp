#pragma once

#include <libtune/format/csv_reader.hpp>
#include <libtune/space/config.hpp>
#include <libtune/space/description.hpp>

#include <string>

namespace tune {

/// A cell, as a value of the kind that an axis has. Throws if it cannot be one.
class CellReader {
 public:
  CellReader(CsvReader& file, const Axis& axis, std::size_t column);
  [[nodiscard]] Value read(const CsvReader& file, const CsvRow& row) const;

 private:
  std::size_t column_;
  std::vector<std::string> texts_;
  bool has_numbers_ = false;
  bool has_floats_ = false;
};

/// The columns of a CSV file that are named after parameters.
Rows read_rows(const std::string& path, const Axes& axes);

}  // namespace tune
