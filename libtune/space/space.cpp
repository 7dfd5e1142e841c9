#include <libtune/space/space.hpp>

#include <libtune/core/detail/wide.hpp>
#include <libtune/space/detail/network.hpp>
#include <libtune/space/detail/tally.hpp>

#include <fmt/format.h>

#include <random>
#include <set>

namespace tune {
namespace {

// Written out because the standard distributions differ between libraries, and stop at 64 bits.
Wide draw_below(const Wide& limit, std::mt19937_64& random) {
  Wide draw = random();
  for (Wide reach = 1; reach < limit; reach <<= 64) draw = (draw << 64) + random();
  return draw % limit;
}

}  // namespace

Space::Space(const SpaceDescription& description, const NamedValues& facts, RunOptions options)
    : options_(std::move(options)) {
  space::Monitor monitor(options_);
  network_ = std::make_shared<const space::Network>(build_network(description, facts, monitor));
}

const Axes& Space::axes() const { return *network_->axes; }

Config Space::config(std::span<const std::uint32_t> indices) const {
  return {network_->axes, {indices.begin(), indices.end()}};
}

const Count& Space::cartesian() const { return network_->cartesian; }

Count Space::count() const {
  space::Monitor monitor(options_);
  std::vector<std::uint32_t> first(axes().size());
  return tally(network_->scope.graph(), network_->groups, monitor, first);
}

std::vector<Config> Space::at(std::span<const Count> positions) const {
  space::Monitor monitor(options_);
  std::vector<Config> configs;
  for (auto& indices :
       locate(network_->scope.graph(), network_->groups, axes().size(), positions, monitor)) {
    configs.emplace_back(network_->axes, std::move(indices));
  }
  return configs;
}

Config Space::at(const Count& position) const { return at({&position, 1}).front(); }

std::vector<Config> Space::sample(std::size_t size, std::uint64_t seed) const {
  const Wide total = to_wide(count());
  const Wide wanted = std::min(total, Wide(size));
  if (wanted > limits::results)
    throw Error(fmt::format("a sample is limited to {} configurations", limits::results));
  // Floyd's method: exactly one draw for each member, however full the sample is.
  std::mt19937_64 random(seed);
  std::set<Wide> chosen;
  for (Wide last = total - wanted; last < total; ++last) {
    if (!chosen.insert(draw_below(last + 1, random)).second) chosen.insert(last);
  }
  std::vector<Count> positions;
  positions.reserve(chosen.size());
  for (const Wide& position : chosen) positions.push_back(to_count(position));
  return at(positions);
}

}  // namespace tune
