#include <libtune/search/detail/warm_start.hpp>

#include <libtune/base/statistics.hpp>

#include <algorithm>

namespace tune::searching {
namespace {

// By how much an earlier run found each configuration slower than the model says, beyond what is
// usual among the good ones. Where it has no time, that is inferred from like configurations.
std::vector<double> errors_in(const EarlierRun& run, const ranking::Pool& pool,
                              const ranking::Surrogate& model) {
  constexpr std::size_t most_observed = 128;
  std::vector<std::pair<std::size_t, double>> known;
  std::vector<double> leading;
  for (std::size_t i = 0; i < model.size(); ++i) {
    const auto found = run.find(pool.configs[i].indices());
    if (found == run.end()) continue;
    known.emplace_back(i, found->second - model.mean(i));
    if (leading.size() < most_observed) leading.push_back(known.back().second);
  }
  std::vector<double> errors(model.size());
  if (known.empty()) return errors;
  const double level = median_of(leading);
  if (known.size() < model.size()) {
    ranking::Surrogate inferred = model;
    for (std::size_t k = 0; k < known.size(); k += 1 + known.size() / most_observed) {
      inferred.observe(known[k].first, model.mean(known[k].first) + known[k].second - level, 0.05);
    }
    for (std::size_t i = 0; i < errors.size(); ++i) errors[i] = inferred.mean(i) - model.mean(i);
  }
  for (const auto& [i, error] : known) errors[i] = error - level;
  return errors;
}

}  // namespace

EarlierRun earlier_run(const std::vector<Trial>& trials, const ValueIndex& index) {
  EarlierRun run;
  for (const Trial& trial : trials) {
    require_valid_time(trial.time_ms);
    // What failed on another device may well run on this one.
    const auto indices = index.find(trial.config);
    if (indices && trial.time_ms && trial.doubt.empty())
      run.emplace(*indices, std::log(*trial.time_ms));
  }
  return run;
}

ranking::Surrogate first_belief(const ranking::Pool& pool, const std::vector<EarlierRun>& runs,
                                std::uint64_t seed) {
  // The share of earlier runs' errors that is expected to recur, and its standard deviation.
  constexpr double trust = 0.85;
  constexpr double doubt = 0.5;
  const ranking::Surrogate model(pool);
  ranking::Surrogate belief = model;
  // The seed decides between configurations that are within 1% of each other.
  std::vector<double> ties(model.size());
  for (std::size_t i = 0; i < ties.size(); ++i) {
    const std::uint64_t mixed =
        (std::hash<Config>()(pool.configs[i]) ^ (seed + 1) * 0x9E3779B97F4A7C15) *
        0xD6E8FEB86659FD93;
    ties[i] = static_cast<double>((mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93) * 0x1p-64;
  }
  belief.add_prior(ties, 0.01, 0);
  // All times may be off by one factor.
  belief.add_prior(std::vector<double>(model.size(), 1), 0, 0.5);
  const auto count = static_cast<double>(runs.size());
  for (const EarlierRun& run : runs)
    belief.add_prior(errors_in(run, pool, model), trust / count, doubt / std::sqrt(count));
  return belief;
}

}  // namespace tune::searching
