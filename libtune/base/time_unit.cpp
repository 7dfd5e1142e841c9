#include <libtune/base/time_unit.hpp>

#include <libtune/base/text.hpp>

#include <map>

namespace tune {

std::optional<double> milliseconds_in(std::string_view unit) {
  // Files of the FAIR Benchmark Hub have "miliseconds".
  static const std::map<std::string, double, std::less<>> units{
      {"ns", 1e-6},      {"nsec", 1e-6},    {"nanosecond", 1e-6}, {"us", 1e-3},
      {"\u00B5s", 1e-3}, {"\u03BCs", 1e-3}, {"usec", 1e-3},       {"microsecond", 1e-3},
      {"ms", 1},         {"msec", 1},       {"millisecond", 1},   {"milisecond", 1},
      {"s", 1e3},        {"sec", 1e3},      {"second", 1e3}};
  std::string name = lower_case(trim(unit));
  if (name.size() > 3 && name.ends_with('s')) name.pop_back();
  const auto found = units.find(name);
  return found == units.end() ? std::nullopt : std::optional(found->second);
}

WrittenTime split_unit(std::string_view text) {
  const std::size_t end = text.find_last_of("0123456789.") + 1;
  const std::optional<double> unit_ms =
      end < text.size() ? milliseconds_in(text.substr(end)) : std::nullopt;
  return {std::string(unit_ms ? text.substr(0, end) : text), unit_ms};
}

}  // namespace tune
