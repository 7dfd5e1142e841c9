#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tune {

/// The milliseconds in a unit such as "us", "µs" or "Seconds". Nothing if it is no unit of time.
std::optional<double> milliseconds_in(std::string_view unit);

struct WrittenTime {
  std::string number{};
  /// Nothing if no unit follows the number.
  std::optional<double> unit_ms{};
};

/// Takes a unit of time off the end of "8 ms" or "1.5us".
WrittenTime split_unit(std::string_view text);

}  // namespace tune
