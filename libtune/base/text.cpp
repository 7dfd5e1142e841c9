#include <libtune/base/text.hpp>

#include <libtune/base/decode.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace tune {
namespace {

// Longer names are not typing slips, and comparing them would take quadratic time.
constexpr std::size_t longest_compared_name = 100;

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

}  // namespace

std::string lower_case(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), lower);
  return result;
}

bool same_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, lower, lower);
}

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find_first_of(separators, start), text.size());
    if (const auto part = trim(text.substr(start, end - start)); !part.empty())
      parts.emplace_back(part);
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string printable(std::string_view text) {
  const bool is_ascii = std::ranges::all_of(text, [](unsigned char c) { return c < 128; });
  // Names of files and symbols can be any bytes. The mark keeps them from being taken for UTF-16.
  std::string result = is_ascii ? std::string(text) : decoded("\uFEFF" + std::string(text));
  std::ranges::replace_if(result, [](unsigned char c) { return c < ' ' || c == 127; }, ' ');
  return result;
}

std::string quote(std::string_view text) {
  constexpr std::size_t shown_characters = 120;
  const std::string shown = fmt::format("{:.{}}", text, shown_characters);
  return "'" + printable(shown) + (shown.size() < text.size() ? "...'" : "'");
}

std::string counted(double number, std::string_view noun) {
  return fmt::format("{} {}{}", number, noun, number == 1 ? "" : "s");
}

std::string describe_duration(double seconds) {
  if (seconds < 99.5) return fmt::format("{:.2g} s", seconds);
  if (seconds < 99.5 * 60) return fmt::format("{:.2g} min", seconds / 60);
  if (seconds < 99.5 * 3600) return fmt::format("{:.2g} hours", seconds / 3600);
  if (seconds < 999 * 86400) return fmt::format("{:.0f} days", seconds / 86400);
  return fmt::format("{:.2g} years", seconds / (365.25 * 86400));
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  if (std::max(a.size(), b.size()) > longest_compared_name) return std::max(a.size(), b.size());
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    std::swap(older, old);
    std::swap(old, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t change = lower(a[i - 1]) == lower(b[j - 1]) ? 0 : 1;
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + change});
      if (i > 1 && j > 1 && lower(a[i - 1]) == lower(b[j - 2]) &&
          lower(a[i - 2]) == lower(b[j - 1])) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

std::vector<std::string> near_matches(std::string_view name,
                                      const std::vector<std::string>& known) {
  const std::string lowered = lower_case(name);
  std::vector<std::pair<std::size_t, std::string>> found;
  for (const std::string& candidate : known) {
    const std::size_t distance = edit_distance(name, candidate);
    const bool part = name.size() >= 3 && lower_case(candidate).find(lowered) != std::string::npos;
    if (part || distance <= (name.size() + 2) / 3) found.emplace_back(distance, candidate);
  }
  std::ranges::stable_sort(found, {}, [](const auto& entry) { return entry.first; });
  std::vector<std::string> names;
  names.reserve(found.size());
  for (auto& entry : found) names.push_back(std::move(entry.second));
  return names;
}

std::string suggestion(std::string_view name, const std::vector<std::string>& known) {
  constexpr std::size_t most_listed = 30;
  const std::vector<std::string> near = near_matches(name, known);
  if (!near.empty()) return "; did you mean " + quote(near.front()) + "?";
  if (known.empty() || known.size() > most_listed) return "";
  return "; known: " + printable(join(known));
}

}  // namespace tune
