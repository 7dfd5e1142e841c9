#pragma once

#include <array>
#include <cstdint>

namespace tune {

using Dimensions = std::array<std::int64_t, 3>;

inline constexpr Dimensions one_by_one{1, 1, 1};

/// As a double, since a grid can have 2^63 blocks.
constexpr double volume(const Dimensions& d) {
  return static_cast<double>(d[0]) * static_cast<double>(d[1]) * static_cast<double>(d[2]);
}

}  // namespace tune
