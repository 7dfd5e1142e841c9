#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace tune {

std::string lower_case(std::string_view text);
bool same_ignoring_case(std::string_view a, std::string_view b);
std::string_view trim(std::string_view text);
/// As a file's contents have, and its name has not.
inline bool has_several_lines(std::string_view text) {
  return text.find('\n') != std::string_view::npos;
}
/// The trimmed parts between any of the separators, without those that are empty.
std::vector<std::string> split(std::string_view text, std::string_view separators);
std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// Valid UTF-8 with control characters replaced, so that it cannot steer a terminal or break a
/// line.
std::string printable(std::string_view text);

/// Users' text as a message shows it: printable, between quotes, and cut if it is long.
std::string quote(std::string_view text);

/// "1 block", "2 blocks".
std::string counted(double number, std::string_view noun);

/// "40 s", "12 min", "3.5 hours".
std::string describe_duration(double seconds);

/// Insertions, deletions, changes and swaps of neighbours, ignoring letter case.
std::size_t edit_distance(std::string_view a, std::string_view b);

/// The known names that `name` may be a slip for, nearest first.
std::vector<std::string> near_matches(std::string_view name, const std::vector<std::string>& known);

/// The end of a message about an unknown name: the nearest known name, or else the known names.
std::string suggestion(std::string_view name, const std::vector<std::string>& known);

}  // namespace tune
