#pragma once

#include <libtune/space/space.hpp>

#include <map>
#include <vector>

namespace tune::searching {

using Indices = std::vector<std::uint32_t>;

/// Finds values in their lists. 1, 1.0 and True are one value, as in Python.
class ValueIndex {
 public:
  explicit ValueIndex(const Axes& axes);
  /// Nothing if a value is not listed, or a parameter with a choice is not given.
  [[nodiscard]] std::optional<Indices> find(const NamedValues& values) const;

 private:
  std::vector<std::pair<std::string, std::map<Value, std::uint32_t>>> places_;
};

/// The space with only these values of each parameter. Its axes stay the same.
SpaceDescription narrowed(SpaceDescription space, const Axes& axes,
                          const std::vector<Indices>& allowed);

/// Valid configurations that differ a little from `centre`, in up to three parameters.
std::vector<Indices> neighbours_of(const Indices& centre, const SpaceDescription& space,
                                   const NamedValues& facts, const Axes& axes, std::uint64_t seed);

/// The rows that differ from `centre` in the fewest parameters, and then by the least. It suits a
/// space of given rows, where any number of parameters may have to change together.
std::vector<Indices> nearest_rows(const Indices& centre, const Listing& listing, const Axes& axes);

}  // namespace tune::searching
