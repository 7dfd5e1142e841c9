#include <libtune/rank/detail/hedge.hpp>

#include <Eigen/Core>
#include <boost/random/normal_distribution.hpp>

#include <deque>
#include <queue>
#include <random>

namespace tune::ranking {
namespace {

constexpr int scenario_count = 256;
// A number for each imagined kernel.
using Scenarios = Eigen::Array<float, scenario_count, 1>;

// A parameter's range is cut into this many levels, on a log scale.
constexpr std::size_t level_count = 17;
// What one parameter adds to the log time, at each level.
using Effect = std::array<Scenarios, level_count>;

// Each draw has its mirror image, which evens out the luck of so few.
Scenarios normal_draws(std::mt19937_64& engine) {
  boost::random::normal_distribution<float> normal;
  Scenarios draws;
  for (int s = 0; s < scenario_count; s += 2) {
    draws[s] = normal(engine);
    draws[s + 1] = -draws[s];
  }
  return draws;
}

// A slope, and a random walk around it. In any one kernel, a few parameters matter far more than
// the others. The sizes were chosen with public timings in view.
Effect draw_effect(std::uint64_t seed) {
  constexpr float mean_strength = 0.3;
  constexpr float roughness = 0.5;
  constexpr float step = 1.0F / (level_count - 1);
  std::mt19937_64 engine(seed);
  const Scenarios a = normal_draws(engine);
  const Scenarios b = normal_draws(engine);
  const Scenarios strength = mean_strength * (a.square() + b.square()) / 2;
  const Scenarios slope = normal_draws(engine);
  Effect effect;
  effect[0].setZero();
  for (std::size_t level = 1; level < level_count; ++level) {
    const Scenarios change = slope * step + normal_draws(engine) * (roughness * std::sqrt(step));
    effect[level] = effect[level - 1] + strength * change;
  }
  return effect;
}

// The same on every call, so each thread draws them once.
const Effect& effect_number(std::size_t number) {
  thread_local std::deque<Effect> effects;
  while (effects.size() <= number) effects.push_back(draw_effect(effects.size() + 1));
  return effects[number];
}

// How much the score counts in each kernel: 1 on average, but often next to nothing.
const Scenarios& score_weights() {
  static const Scenarios weights = [] {
    std::mt19937_64 engine(std::uint64_t{0});
    return Scenarios(normal_draws(engine).square());
  }();
  return weights;
}

// Rules of thumb can be wrong by some factor. Past it, the device is simply left idle.
Scenarios effect_of_score(double ratio_to_best) {
  constexpr double most_doubtful_ratio = 3;
  const double doubtful = std::log(std::min(ratio_to_best, most_doubtful_ratio));
  const double certain = std::log(ratio_to_best) - doubtful;
  return score_weights() * static_cast<float>(doubtful) + static_cast<float>(certain);
}

std::vector<std::size_t> levels_of(const std::vector<Value>& values) {
  std::vector<std::size_t> levels;
  if (std::ranges::any_of(values, is_text)) {
    // Names have no order, so each is put well away from the one before.
    for (std::size_t i = 0; i < values.size(); ++i) levels.push_back(i * 7 % level_count);
    return levels;
  }
  for (const double position : log_positions(values))
    levels.push_back(static_cast<std::size_t>(std::lround(position * (level_count - 1))));
  return levels;
}

// For each configuration: its speed over that of the fastest, in each imagined kernel.
std::vector<Scenarios> qualities_of(const Pool& pool) {
  struct Varied {
    std::size_t parameter;
    std::vector<std::size_t> levels;
    const Effect& effect;
  };
  std::vector<Varied> varied;
  for (std::size_t p = 0; p < pool.configs[0].size(); ++p) {
    const std::vector<Value>& values = pool.configs[0].axis(p).values;
    if (values.size() > 1)
      varied.push_back({p, levels_of(values), effect_number(varied.size() + 1)});
  }
  const std::vector<std::size_t> block_levels =
      levels_of({pool.threads.begin(), pool.threads.end()});
  const Effect& block_effect = effect_number(0);

  std::vector<Scenarios> rows(pool.configs.size());
  Scenarios fastest = Scenarios::Constant(HUGE_VALF);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Config& config = pool.configs[i];
    Scenarios& log_time = rows[i];
    log_time = effect_of_score(pool.scores[i] / pool.scores[0]) +
               static_cast<float>(pool.prior.cost_of(config)) + block_effect[block_levels[i]];
    for (const auto& [parameter, levels, effect] : varied)
      log_time += effect[levels[config.indices()[parameter]]];
    fastest = fastest.min(log_time);
  }
  for (Scenarios& row : rows) row = (fastest - row).exp();
  return rows;
}

std::size_t likeliest_of_the_best(const Pool& pool) {
  std::size_t first = 0;
  for (std::size_t i = 1; i < pool.configs.size() && pool.scores[i] == pool.scores[0]; ++i) {
    if (pool.prior.cost_of(pool.configs[i]) < pool.prior.cost_of(pool.configs[first])) first = i;
  }
  return first;
}

}  // namespace

std::vector<std::size_t> hedged_picks(const Pool& pool, std::size_t count) {
  std::vector<std::size_t> picks{likeliest_of_the_best(pool)};
  if (count == 1) return picks;
  const std::vector<Scenarios> qualities = qualities_of(pool);
  Scenarios reached = qualities[picks[0]];

  struct Offer {
    float gain;
    std::size_t index;
    bool operator<(const Offer& other) const {
      return gain != other.gain ? gain < other.gain : index > other.index;
    }
  };
  const auto offer_of = [&](std::size_t i) {
    return Offer{(qualities[i] - reached).max(0).sum(), i};
  };
  std::priority_queue<Offer> offers;
  for (std::size_t i = 0; i < qualities.size(); ++i) {
    if (i != picks[0]) offers.push(offer_of(i));
  }
  // Gains only shrink as picks are made, so one that is up to date and still on top is the
  // greatest.
  while (picks.size() < count && !offers.empty()) {
    const Offer current = offer_of(offers.top().index);
    offers.pop();
    if (!offers.empty() && current < offers.top()) {
      offers.push(current);
      continue;
    }
    picks.push_back(current.index);
    reached = reached.max(qualities[current.index]);
  }
  return picks;
}

}  // namespace tune::ranking
