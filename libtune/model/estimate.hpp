#pragma once

#include <libtune/occupancy/occupancy.hpp>
#include <libtune/occupancy/waves.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tune {

using Dimensions = std::array<std::int64_t, 3>;

/// Where the figure for a resource came from.
enum class Origin : std::uint8_t { unknown, declared, compiled };

std::string_view to_string(Origin origin);

/// What the model says of one configuration.
struct Estimate {
  Dimensions block{1, 1, 1};
  Dimensions grid{1, 1, 1};
  /// An unknown resource is zero here, which makes the occupancy an upper bound.
  Block resources{};
  Origin registers_origin = Origin::unknown;
  Origin shared_origin = Origin::unknown;
  /// Set if it cannot launch. The waves and the score are then zero.
  std::optional<Limit> refused_by{};
  Occupancy occupancy{};
  Waves waves{};
  /// Lower is better. docs/model.md says what it measures.
  double score = 0;

  [[nodiscard]] std::optional<int> registers() const;
  [[nodiscard]] std::optional<std::int64_t> shared_bytes() const;
  [[nodiscard]] bool occupancy_is_upper_bound() const { return !registers() || !shared_bytes(); }
  bool operator==(const Estimate&) const = default;
};

}  // namespace tune
