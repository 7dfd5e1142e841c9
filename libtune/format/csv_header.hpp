#pragma once

#include <libtune/format/csv_reader.hpp>

#include <map>
#include <string_view>

namespace tune {

/// In lower case, with words joined by '_': "Time (µs)" gives "time_us".
std::string plain_column_name(std::string_view name);

/// The names of columns that a reader looks for.
class WantedNames {
 public:
  explicit WantedNames(std::vector<std::string> names);

  /// The name that a cell spells, in any letter case, or null.
  [[nodiscard]] const std::string* spelled_by(const std::string& cell) const;
  [[nodiscard]] const std::vector<std::string>& all() const { return names_; }

 private:
  std::vector<std::string> names_;
  std::map<std::string, std::size_t> by_plain_name_;
};

/// Whether a column's name is more likely a slip for `name` than another word.
bool is_slip_for(const std::string& cell, const std::string& name);

struct CsvLayout {
  char separator = ',';
  CsvRow header{};
  std::vector<CsvRow> first_rows{};
};

/// From the start of a file. Throws if no row has any of the wanted names, or if there are rows of
/// data above the one that has the most.
CsvLayout find_layout(std::string_view start, const std::string& path, const WantedNames& wanted);

}  // namespace tune
