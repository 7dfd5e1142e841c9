#pragma once

#include <libtune/space/description.hpp>
#include <tests/support/support.hpp>

#include <cstdint>
#include <functional>
#include <vector>

namespace tune::test {

using Point = std::vector<std::int64_t>;
using Indices = std::vector<std::uint32_t>;

/// A space of positive integer parameters p0, p1, ..., with each constraint also as C++.
struct RandomSpace {
  SpaceDescription description;
  std::vector<Point> values;
  std::vector<std::function<bool(const Point&)>> rules;

  /// Calls `visit` for every valid configuration, in ascending order of value indices.
  void brute_force(const std::function<void(const Indices&, const Point&)>& visit) const;
};

RandomSpace random_space(Random& random, double most_cartesian);

}  // namespace tune::test
