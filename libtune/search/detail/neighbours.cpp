#include <libtune/search/detail/neighbours.hpp>

#include <libtune/space/space.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace tune::searching {
namespace {

constexpr std::size_t about = 512;

// Those 1, 2, 4, ... places away in the order of their values, so that long lists are crossed
// quickly.
Indices values_around(const Axis& axis, std::uint32_t centre) {
  Indices order(axis.values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t i) { return to_number(axis.values[i]); });
  const auto place = static_cast<std::size_t>(std::ranges::find(order, centre) - order.begin());
  Indices around{centre};
  for (std::size_t step = 1; step < order.size(); step *= 2) {
    if (place >= step) around.push_back(order[place - step]);
    if (place + step < order.size()) around.push_back(order[place + step]);
  }
  return around;
}

}  // namespace

ValueIndex::ValueIndex(const Axes& axes) {
  for (const Axis& axis : axes) {
    auto& places = places_.emplace_back(axis.name, std::map<Value, std::uint32_t>()).second;
    for (std::uint32_t i = 0; i < axis.values.size(); ++i)
      places.emplace(canonical(axis.values[i]), i);
  }
}

std::optional<Indices> ValueIndex::find(const NamedValues& values) const {
  Indices indices;
  for (const auto& [name, places] : places_) {
    const Value* value = find_value(values, name);
    const auto found = value != nullptr     ? places.find(canonical(*value))
                       : places.size() == 1 ? places.begin()
                                            : places.end();
    if (found == places.end()) return std::nullopt;
    indices.push_back(found->second);
  }
  return indices;
}

SpaceDescription narrowed(SpaceDescription space, const Axes& axes,
                          const std::vector<Indices>& allowed) {
  for (std::size_t p = 0; p < axes.size(); ++p) {
    std::vector<Value> values;
    for (const std::uint32_t index : allowed[p]) values.push_back(axes[p].values[index]);
    space.constraints.push_back(one_of(axes[p].name, values));
  }
  return space;
}

std::vector<Indices> neighbours_of(const Indices& centre, const SpaceDescription& space,
                                   const NamedValues& facts, const Axes& axes, std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  std::vector<Indices> fixed;
  std::vector<Indices> around;
  std::vector<std::size_t> free;
  for (std::size_t p = 0; p < axes.size(); ++p) {
    fixed.push_back({centre[p]});
    around.push_back(values_around(axes[p], centre[p]));
    if (axes[p].values.size() > 1) free.push_back(p);
  }
  std::vector<Indices> found;
  for (const std::size_t p : free) {
    // Constraints often let a parameter change only along with others.
    std::vector<Indices> allowed = fixed;
    for (const std::size_t moved :
         {p, free[engine() % free.size()], free[engine() % free.size()]}) {
      allowed[moved] = around[moved];
      for (const Config& config : Space(narrowed(space, axes, allowed), facts, {.threads = 1})
                                      .sample(about / 3 / free.size() + 8, engine()))
        found.push_back(config.indices());
    }
  }
  return found;
}

std::vector<Indices> nearest_rows(const Indices& centre, const Listing& listing, const Axes& axes) {
  std::vector<std::pair<double, std::size_t>> distances(listing.rows);
  for (std::size_t row = 0; row < listing.rows; ++row) distances[row].second = row;
  for (std::size_t p = 0; p < axes.size(); ++p) {
    const double own = to_number(axes[p].values[centre[p]]).value_or(0);
    std::vector<double> gaps;
    for (const Value& value : axes[p].values) {
      const double other = to_number(value).value_or(1);
      gaps.push_back(gaps.size() == centre[p]
                         ? 0
                         : 1 + std::abs(other - own) / (std::abs(other) + std::abs(own) + 1e-300));
    }
    std::visit(
        [&](const auto& column) {
          for (std::size_t row = 0; row < listing.rows; ++row)
            distances[row].first += gaps[column[row]];
        },
        listing.columns[p]);
  }
  std::vector<Indices> found(std::min(about, listing.rows));
  std::ranges::partial_sort(distances, distances.begin() + std::ssize(found));
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (const IndexList& column : listing.columns)
      std::visit([&](const auto& indices) { found[i].push_back(indices[distances[i].second]); },
                 column);
  }
  return found;
}

}  // namespace tune::searching
