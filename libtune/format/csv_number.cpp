#include <libtune/format/csv_number.hpp>

#include <boost/algorithm/string/replace.hpp>

#include <algorithm>

namespace tune {
namespace {

// Whether `mark` stands between groups of three digits, as in 1,024 or 1.048.576,5.
bool has_groups(std::string_view text, char mark) {
  if (text.starts_with('-')) text.remove_prefix(1);
  text = text.substr(0, text.find(mark == ',' ? '.' : ','));
  const std::size_t first = text.find(mark);
  if (first == 0 || first > 3 || text[0] == '0' || (text.size() - first) % 4 != 0) return false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool between = i >= first && (i - first) % 4 == 0;
    if (between ? text[i] != mark : text[i] < '0' || text[i] > '9') return false;
  }
  return true;
}

}  // namespace

Value number_with_mark(std::string cell, char mark) {
  if (cell.find_first_of("., \u00A0\u202F") == std::string::npos) return parse_value(cell);
  for (const char* no_break_space : {"\u00A0", "\u202F"})
    boost::replace_all(cell, no_break_space, " ");
  const char group = mark == ',' ? '.' : ',';
  if (has_groups(cell, group)) std::erase(cell, group);
  if (cell.find(group) != std::string::npos) return cell;
  std::ranges::replace(cell, mark, '.');
  if (has_groups(cell, ' ')) std::erase(cell, ' ');
  return parse_value(cell);
}

bool is_csv_number(const std::string& cell) {
  return !is_text(number_with_mark(cell, '.')) || !is_text(number_with_mark(cell, ','));
}

}  // namespace tune
