#include <libtune/rank/funnel.hpp>

#include <libtune/base/assert.hpp>
#include <libtune/base/text.hpp>

#include <algorithm>
#include <unordered_map>

namespace tune::ranking {
namespace {

// The evidence is compiled into the model, so each table of it needs a graph of its own.
struct InformedScorer {
  InformedScorer(const Job& job, std::span<const model::Evidence> rows)
      : scope(job.network.scope),
        scorer(scope, job.kernel, job.device, job.constants,
               {.rows = rows, .row_input = job.network.axes->size()}) {}

  expr::Scope scope;
  model::Scorer scorer;
};

bool is_compiled(const std::optional<Artifact>& artifact) { return artifact && artifact->kernel; }
bool has_failed(const std::optional<Artifact>& artifact) {
  return artifact && !artifact->failure.empty();
}

}  // namespace

NamedValues macros_of(const Job& job, const Config& config) {
  NamedValues macros = config.named_values();
  if (job.kernel.source.defines.empty()) return macros;
  expr::Scope scope = job.network.scope;
  for (const auto& [name, expression] : job.kernel.source.defines) {
    const expr::NodeId node = scope.compile(expression);
    const expr::Scalar value = scope.graph().evaluate(node, config.indices());
    if (value.failed()) space::fail_on(expression, describe(value.failure), config);
    macros.push_back({name, value.value});
  }
  return macros;
}

std::vector<Estimate> estimates_with(const Job& job, std::span<const Config> configs,
                                     std::span<const model::Evidence> rows) {
  TUNE_ASSERT(configs.size() == rows.size());
  return InformedScorer(job, rows).scorer.estimates(configs);
}

Funnel::Funnel(Job& job, RankOptions options, std::size_t pool_size, std::uint64_t seed)
    : job_(&job), options_(std::move(options)) {
  if (!options_.compile) {
    pool_ = pool_of(job, pool_size, seed);
    return;
  }
  // Whatever the pool is for, the same leaders are compiled, so that all commands agree on them.
  const std::size_t budget = std::min(options_.compile.budget, limits::list_values);
  pool_ = pool_of(job, std::max(usual_pool_size, budget), 0);
  artifacts_.resize(pool_.configs.size());
  start_forecast();
  compile_leaders();
  if (const std::vector<std::size_t> leaders = leading_places(0); !leaders.empty())
    compiled_leader_ = pool_.configs[leaders[0]];
  if (pool_size > usual_pool_size && !is_whole())
    add_candidates(pool_of(job, pool_size, seed).configs);
  rescored_ = rescore(0).first;
}

void Funnel::start_forecast() {
  forecast_.emplace(pool_, job_->scorer.estimates(pool_.configs), job_->device.architecture);
  for (std::size_t place = 0; place < artifacts_.size(); ++place) {
    if (is_compiled(artifacts_[place]) || has_failed(artifacts_[place]))
      forecast_->learn(place, *artifacts_[place]);
  }
}

void Funnel::compile_leaders() {
  // Rounds do not depend on the number of threads, so neither does the answer.
  const std::size_t budget = options_.compile.budget;
  const std::size_t round_size = std::clamp<std::size_t>(budget / 8, 4, 64);
  constexpr std::size_t hopeless_failures = 32;
  const auto have_all_failed = [&] { return compilation_.failures.size() == compilation_.tried; };
  while (compilation_.tried < budget) {
    if (have_all_failed() && compilation_.tried >= hopeless_failures) break;
    const std::vector<std::size_t> round =
        next_round(std::min(round_size, budget - compilation_.tried));
    if (round.empty()) break;
    compile_places(round);
  }
  if (compilation_.tried == 0 || !have_all_failed()) return;
  const CompileFailure& first = compilation_.failures[0];
  throw Error("all " + std::to_string(compilation_.tried) + " compiles failed; for " +
              printable(to_string(first.config)) + ": " + first.message);
}

std::vector<std::size_t> Funnel::next_round(std::size_t most) const {
  // The first round has nothing to go by.
  if (compilation_.tried == 0) return spread_over(pool_, most);
  // With optimism, a configuration is not passed over just because its neighbours were greedy.
  std::vector<std::size_t> round;
  for (const double optimism : {0, 1}) {
    for (const std::size_t place : leading_places(optimism)) {
      if (round.size() == most) return round;
      if (!artifacts_[place] && std::ranges::count(round, place) == 0) round.push_back(place);
    }
  }
  return round;
}

void Funnel::compile_places(const std::vector<std::size_t>& places) {
  std::vector<NamedValues> macros;
  for (const std::size_t place : places) macros.push_back(macros_of(*job_, pool_.configs[place]));
  const std::vector<Artifact> made = options_.compile.compiler(macros);
  if (made.size() != places.size())
    throw Error("the compiler must give one result for each configuration");
  for (std::size_t i = 0; i < places.size(); ++i) {
    const std::optional<Artifact>& artifact = artifacts_[places[i]] = made[i];
    if (is_compiled(artifact) || has_failed(artifact)) forecast_->learn(places[i], *artifact);
    if (has_failed(artifact))
      compilation_.failures.push_back({pool_.configs[places[i]], artifact->failure});
    ++compilation_.tried;
    if (artifact->from_cache) ++compilation_.from_cache;
  }
}

model::Evidence Funnel::evidence_at(std::size_t place, double optimism) const {
  if (is_compiled(artifacts_[place])) return evidence_of(*artifacts_[place]->kernel);
  return forecast_->evidence(place, optimism);
}

std::vector<double> Funnel::outcomes(double optimism) const {
  std::vector<model::Evidence> rows;
  rows.reserve(pool_.configs.size());
  for (std::size_t place = 0; place < pool_.configs.size(); ++place)
    rows.push_back(evidence_at(place, optimism));
  return InformedScorer(*job_, rows).scorer.outcomes_and_threads(pool_.configs)[0];
}

std::pair<Pool, std::vector<std::size_t>> Funnel::rescore(double optimism) const {
  std::vector<double> scores = outcomes(optimism);
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < scores.size(); ++place) {
    if (scores[place] <= 0 || has_failed(artifacts_[place])) continue;
    if (!is_compiled(artifacts_[place])) scores[place] *= forecast_->risk(place);
    places.push_back(place);
  }
  // Of two that score the same, the one that is certain comes first.
  std::ranges::sort(places, {}, [&](std::size_t place) {
    return std::make_tuple(scores[place], !is_compiled(artifacts_[place]),
                           std::cref(pool_.configs[place].indices()));
  });
  Pool rescored{.prior = pool_.prior, .counts = pool_.counts};
  for (const std::size_t place : places)
    rescored.add(pool_.configs[place], scores[place], pool_.threads[place]);
  return {std::move(rescored), std::move(places)};
}

std::vector<std::size_t> Funnel::leading_places(double optimism) const {
  auto [rescored, places] = rescore(optimism);
  if (!options_.spread) {
    places.resize(std::min(places.size(), options_.top));
    return std::move(places);
  }
  std::vector<std::size_t> picks = spread_over(rescored, options_.top);
  for (std::size_t& pick : picks) pick = places[pick];
  return picks;
}

Counts Funnel::counts_with_evidence(const std::vector<double>& outcomes) const {
  Counts counts = pool_.counts;
  std::uint64_t lost = compilation_.failures.size();
  for (std::size_t place = 0; place < outcomes.size(); ++place) {
    if (outcomes[place] > 0 || !is_compiled(artifacts_[place])) continue;
    const Limit reason = refused_by(static_cast<int>(outcomes[place]));
    Count& refused = counts.cannot_launch[static_cast<std::size_t>(reason)];
    refused = refused + 1;
    ++lost;
  }
  counts.launchable = counts.launchable - lost;
  return counts;
}

Ranking Funnel::ranking() const {
  Scan found{.counts = pool_.counts, .tied_for_first = pool_.tied_for_first};
  if (!forecast_) {
    TUNE_ASSERT(options_.spread);
    for (const std::size_t place : spread_over(pool_, options_.top))
      found.picks.push_back({pool_.scores[place], pool_.configs[place]});
    Ranking result = ranking_of(*job_, std::move(found));
    result.is_spread = true;
    return result;
  }

  const std::vector<double> scores = outcomes(0);
  const std::vector<std::size_t> leaders = leading_places(0);
  found.counts = counts_with_evidence(scores);
  found.tied_for_first =
      leaders.empty() ? 0
                      : static_cast<std::uint64_t>(std::ranges::count(scores, scores[leaders[0]]));
  Ranking result = ranking_of(*job_, std::move(found));
  result.is_spread = options_.spread;
  result.compilation = compilation_;

  std::vector<Config> configs;
  std::vector<model::Evidence> rows;
  for (const std::size_t place : leaders) {
    configs.push_back(pool_.configs[place]);
    rows.push_back(evidence_at(place, 0));
  }
  std::vector<Estimate> estimates = estimates_with(*job_, configs, rows);
  for (std::size_t i = 0; i < configs.size(); ++i)
    result.results.push_back({std::move(estimates[i]), i + 1, configs[i]});
  return result;
}

void Funnel::add_candidates(std::vector<Config> configs) {
  std::unordered_map<Config, Artifact> known;
  for (std::size_t place = 0; place < artifacts_.size(); ++place) {
    if (artifacts_[place]) known.emplace(pool_.configs[place], *artifacts_[place]);
  }
  add_to_pool(*job_, pool_, std::move(configs));
  if (!forecast_) return;
  artifacts_.assign(pool_.configs.size(), std::nullopt);
  for (std::size_t place = 0; place < artifacts_.size(); ++place) {
    if (const auto found = known.find(pool_.configs[place]); found != known.end())
      artifacts_[place] = found->second;
  }
  start_forecast();
  rescored_ = rescore(0).first;
}

bool Funnel::needs_compiling(const Config& config) const {
  if (!forecast_) return false;
  const auto found = std::ranges::find(pool_.configs, config.indices(), &Config::indices);
  return found != pool_.configs.end() &&
         !artifacts_[static_cast<std::size_t>(found - pool_.configs.begin())];
}

void Funnel::compile(const Config& config) {
  TUNE_ASSERT(needs_compiling(config));
  const auto found = std::ranges::find(pool_.configs, config.indices(), &Config::indices);
  compile_places({static_cast<std::size_t>(found - pool_.configs.begin())});
  rescored_ = rescore(0).first;
}

}  // namespace tune::ranking
