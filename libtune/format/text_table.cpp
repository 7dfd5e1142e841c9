#include <libtune/format/text_table.hpp>

#include <libtune/base/text.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace tune {

std::size_t display_width(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; }));
}

std::string padded(std::string_view text, std::size_t width, bool left_aligned) {
  std::string cell = printable(text);
  cell.insert(left_aligned ? cell.size() : 0, width - std::min(width, display_width(text)), ' ');
  return cell;
}

void print_table(Output& out, const std::vector<TableColumn>& columns, std::size_t rows) {
  std::vector<std::size_t> widths;
  widths.reserve(columns.size());
  for (const TableColumn& column : columns) widths.push_back(display_width(column.title));
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t c = 0; c < columns.size(); ++c)
      widths[c] = std::max(widths[c], display_width(columns[c].cell(row)));
  }
  std::string line;
  for (std::size_t row = 0; row <= rows; ++row) {
    line.clear();
    for (std::size_t c = 0; c < columns.size(); ++c) {
      line += padded(row == 0 ? columns[c].title : columns[c].cell(row - 1), widths[c],
                     columns[c].left_aligned);
      line += "  ";
    }
    out << std::string_view(line).substr(0, line.find_last_not_of(' ') + 1) << '\n';
  }
}

std::string grouped(const Count& count) {
  std::string digits = to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

}  // namespace tune
