#include <libtune/gate/detail/noise.hpp>

#include <libtune/base/statistics.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tune::regress {
namespace {

// The standard deviation of one run's log time, from 0.05% to 100%.
constexpr int level_count = 56;
using ByLevel = Eigen::Array<double, level_count, 1>;
// However alike the entries are, the next may be different: three are spread over all levels.
constexpr double unseen_per_level = 3.0 / level_count;

const ByLevel& log_levels() {
  static const ByLevel ladder = ByLevel::LinSpaced(std::log(0.0005), 0);
  return ladder;
}

// Of seeing this scatter at each level, over the greatest.
ByLevel likelihoods_of(const Scatter& scatter) {
  static const ByLevel precisions = (-2 * log_levels()).exp();
  const ByLevel logs = -scatter.freedom * (log_levels() + scatter.variance / 2 * precisions);
  return (logs - logs.maxCoeff()).max(-200).exp();
}

// The chance that an entry is at each level, by Bayes's rule.
ByLevel belief_of(const ByLevel& counts, const ByLevel& likelihoods) {
  const ByLevel weights = counts * likelihoods;
  return weights / weights.sum();
}

struct Side {
  double mean = 0;
  double count = 1;
  Scatter scatter{};
};

// Yuen's trimmed mean of the log times, which a disturbed run among five does not upset.
Side side_of_runs(std::vector<double> times) {
  for (double& time : times) time = std::log(time);
  std::ranges::sort(times);
  const auto cut = std::ssize(times) / 5;
  const std::vector<double> kept(times.begin() + cut, times.end() - cut);
  for (double& time : times) time = std::clamp(time, kept.front(), kept.back());
  const double centre = mean_of(times);
  double squares = 0;
  for (const double time : times) squares += (time - centre) * (time - centre);
  const auto count = static_cast<double>(kept.size());
  return {mean_of(kept), count, {squares / std::max(count - 1, 1.0), count - 1}};
}

Side side_of(const Timing& timing) {
  if (timing.runs_ms.size() == 1) return {.mean = std::log(timing.runs_ms[0])};
  if (!timing.runs_ms.empty()) return side_of_runs(timing.runs_ms);
  const RunSummary& summary = timing.summary.value();
  if (!summary.noise) return {.mean = std::log(summary.mean_ms)};
  const auto count = static_cast<double>(summary.count);
  return {std::log(summary.mean_ms), count, {*summary.noise * *summary.noise, count - 1}};
}

}  // namespace

Difference difference_of(const Timing& before, const Timing& after) {
  const Side a = side_of(before);
  const Side b = side_of(after);
  const double freedom = a.scatter.freedom + b.scatter.freedom;
  const double squares =
      a.scatter.variance * a.scatter.freedom + b.scatter.variance * b.scatter.freedom;
  return {a.mean, b.mean, 1 / a.count + 1 / b.count, {squares / std::max(freedom, 1.0), freedom}};
}

// The counts that best explain the entries' scatters, by expectation maximisation.
NoiseLevels::NoiseLevels(const std::vector<Scatter>& scatters) {
  constexpr int rounds = 20;

  std::vector<ByLevel> entries;
  for (const Scatter& scatter : scatters) {
    if (scatter.freedom > 0) entries.push_back(likelihoods_of(scatter));
  }
  ByLevel counts = ByLevel::Ones();
  for (int round = 0; round < rounds; ++round) {
    ByLevel next = ByLevel::Constant(unseen_per_level);
    for (const ByLevel& likelihoods : entries) next += belief_of(counts, likelihoods);
    counts = next;
  }
  counts_.assign(counts.begin(), counts.end());
}

double NoiseLevels::chance_of(const Difference& difference) const {
  const ByLevel counts = Eigen::Map<const ByLevel>(counts_.data());
  const ByLevel likelihoods = likelihoods_of(difference.scatter);
  // The entry is among the counts, and its scatter must not speak twice.
  const ByLevel others = (counts - belief_of(counts, likelihoods)).max(unseen_per_level);
  const ByLevel belief = belief_of(others, likelihoods);
  const double size =
      std::abs(difference.after - difference.before) / std::sqrt(difference.error_share);
  double chance = 0;
  for (int level = 0; level < level_count; ++level)
    chance +=
        belief[level] * std::erfc(size * std::exp(-log_levels()[level]) / std::numbers::sqrt2) / 2;
  return chance;
}

}  // namespace tune::regress
