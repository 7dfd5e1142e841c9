#include <libtune/cuda/rank_compiled.hpp>

#include <libtune/base/text.hpp>
#include <libtune/rank/surrogate.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tune {
namespace {

using model::KnownResources;
using ranking::Pool;
using ranking::Surrogate;

// Compilers follow the parameters roughly as a power law, with local surprises.
Surrogate resource_belief(const Pool& pool, std::vector<double> log_amounts) {
  constexpr double local_error = 0.25;
  constexpr double trend_error = 0.5;
  Surrogate belief(pool, std::move(log_amounts), local_error);
  belief.add_linear_trends(trend_error);
  return belief;
}

// What has been compiled of a pool, and what that suggests of the rest.
class Knowledge {
 public:
  Knowledge(const Pool& pool, const std::vector<Estimate>& declared)
      : results_(pool.configs.size()) {
    constexpr int typical_registers = 32;
    std::array<std::vector<double>, 5> priors;
    for (const Estimate& estimate : declared) {
      const auto amounts = logs_of(
          {estimate.registers().value_or(typical_registers), estimate.resources.static_shared_bytes,
           estimate.resources.barriers, estimate.spilled_registers},
          false);
      for (std::size_t i = 0; i < priors.size(); ++i) priors[i].push_back(amounts[i]);
    }
    for (auto& prior : priors) beliefs_.push_back(resource_belief(pool, std::move(prior)));
  }

  void learn(std::size_t index, const CompileResult& result) {
    // Past this many, more observations cost more than they teach.
    constexpr std::size_t most_observations = 300;
    results_[index] = result;
    const auto amounts =
        logs_of(result.kernel ? resources_of(*result.kernel) : KnownResources(), !result.kernel);
    for (std::size_t i = result.kernel ? 0 : failure; i < beliefs_.size(); ++i) {
      if (beliefs_[i].observations() < most_observations)
        beliefs_[i].observe(index, amounts[i], 0.03);
    }
  }

  // `optimism` is in standard deviations.
  [[nodiscard]] KnownResources resources(std::size_t index, double optimism,
                                         const Architecture& a) const {
    if (const auto& result = results_[index]; result && result->kernel)
      return resources_of(*result->kernel);
    const auto amount = [&](std::size_t i, int most) {
      const double guess =
          std::expm1(beliefs_[i].mean(index) - optimism * beliefs_[i].deviation(index));
      return static_cast<int>(std::lround(std::clamp<double>(guess, 0, most)));
    };
    return {std::max(1, amount(0, a.max_registers_per_thread)), amount(1, 1 << 24),
            amount(2, a.max_barriers_per_block), amount(3, 1 << 16)};
  }

  // What to multiply a score by, for the chance that the compile fails.
  [[nodiscard]] double risk(std::size_t index) const {
    if (results_[index]) return results_[index]->kernel ? 1 : HUGE_VAL;
    return 1 + std::clamp(2 * beliefs_[failure].mean(index) - 0.5, 0.0, 1.0);
  }
  [[nodiscard]] bool has(std::size_t index) const { return results_[index].has_value(); }

 private:
  static constexpr std::size_t failure = 4;

  static KnownResources resources_of(const CompiledKernel& kernel) {
    return {kernel.registers, kernel.static_shared_bytes, kernel.barriers.value_or(1),
            kernel.spill_store_bytes.value_or(0) / 4, kernel.max_threads.value_or(0)};
  }

  static std::array<double, 5> logs_of(const KnownResources& r, bool failed) {
    return {std::log1p(r.registers), std::log1p(r.static_shared_bytes), std::log1p(r.barriers),
            std::log1p(r.spilled_registers), failed ? 1.0 : 0.0};
  }

  std::vector<std::optional<CompileResult>> results_;
  std::vector<Surrogate> beliefs_;
};

NamedValues macros_of(ranking::Job& job, const Config& config) {
  NamedValues macros = config.named_values();
  for (const auto& [name, expression] : job.kernel.source.defines) {
    const expr::NodeId node = job.scope.compile(expression);
    const expr::Scalar value = job.graph().evaluate(node, config.indices());
    if (value.failed()) space::fail_on(expression, describe(value.failure), config);
    macros.push_back({name, value.value});
  }
  return macros;
}

class CompilingRanker {
 public:
  CompilingRanker(const Kernel& kernel, const Device& device, const RankOptions& options,
                  const CompileOptions& compile)
      : options_(options),
        compiler_(kernel.source, device.architecture, compile),
        job_(kernel, device, options.run, options.constants),
        pool_(pool_of(job_,
                      std::max<std::size_t>(ranking::usual_pool_size,
                                            std::min(compile.budget, limits::list_values)),
                      0)),
        knowledge_(pool_, job_.scorer.estimates(pool_.configs)),
        scope_(job_.network.scope),
        scorer_(scope_, kernel, device, options.constants, job_.network.axes->size()) {}

  // False if the results are all compiled already.
  bool compile_round(std::size_t most) {
    // Optimism makes sure that a configuration is not passed over just because its neighbours
    // were greedy. The first round has nothing to go by, so it is spread.
    constexpr double optimism = 1;
    const bool first = summary_.tried == 0;
    std::vector<std::size_t> next = first ? spread_over(pool_, most) : leaders(0);
    std::erase_if(next, [&](std::size_t i) { return knowledge_.has(i); });
    for (const std::size_t i : first ? std::vector<std::size_t>() : leaders(optimism)) {
      if (!knowledge_.has(i) && std::ranges::count(next, i) == 0) next.push_back(i);
    }
    next.resize(std::min(next.size(), most));
    std::vector<NamedValues> macros;
    for (const std::size_t i : next) macros.push_back(macros_of(job_, pool_.configs[i]));
    const std::vector<CompileResult> results = compiler_.compile(macros);
    for (std::size_t n = 0; n < next.size(); ++n) {
      knowledge_.learn(next[n], results[n]);
      ++summary_.tried;
      summary_.from_cache += results[n].from_cache ? 1 : 0;
      if (!results[n].kernel)
        summary_.failures.push_back({pool_.configs[next[n]], results[n].failure});
    }
    return !next.empty();
  }

  [[nodiscard]] const Compilation& summary() const { return summary_; }

  Ranking ranking() {
    Ranking result = ranking_of(job_, {.counts = pool_.counts});
    const std::vector<double> outcomes = outcomes_with(0);
    Count lost = summary_.failures.size();
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      if (outcomes[i] > 0 || !knowledge_.has(i) || knowledge_.risk(i) > 1) continue;
      Count& refused =
          result.counts
              .cannot_launch[static_cast<std::size_t>(refused_by(static_cast<int>(outcomes[i])))];
      refused = refused + 1;
      lost = lost + 1;
    }
    result.counts.launchable = result.counts.launchable - lost;
    std::vector<Config> configs;
    std::vector<KnownResources> resources;
    const std::vector<std::size_t> picks = leaders(0);
    for (const std::size_t i : picks) {
      configs.push_back(pool_.configs[i]);
      resources.push_back(knowledge_.resources(i, 0, job_.device.architecture));
    }
    std::vector<Estimate> estimates = scorer_.estimates(configs, resources);
    for (std::size_t n = 0; n < picks.size(); ++n) {
      estimates[n].registers_origin = estimates[n].shared_origin =
          knowledge_.has(picks[n]) ? Origin::compiled : Origin::estimated;
      result.results.push_back({std::move(estimates[n]), n + 1, configs[n]});
    }
    result.is_spread = options_.spread;
    if (!picks.empty())
      result.tied_for_first =
          static_cast<std::uint64_t>(std::ranges::count(outcomes, outcomes[picks[0]]));
    result.compilation = summary_;
    return result;
  }

 private:
  std::vector<double> outcomes_with(double optimism) const {
    std::vector<KnownResources> resources;
    for (std::size_t i = 0; i < pool_.configs.size(); ++i)
      resources.push_back(knowledge_.resources(i, optimism, job_.device.architecture));
    return scorer_.outcomes_and_threads(pool_.configs, resources)[0];
  }

  // The results as they stand, by their places in the pool.
  std::vector<std::size_t> leaders(double optimism) const {
    std::vector<double> scores = outcomes_with(optimism);
    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < scores.size(); ++i) {
      scores[i] *= knowledge_.risk(i);
      if (scores[i] > 0 && std::isfinite(scores[i])) order.push_back(i);
    }
    // Of two that score the same, the one that is certain comes first.
    std::ranges::sort(order, {}, [&](std::size_t i) {
      return std::make_tuple(scores[i], !knowledge_.has(i), std::cref(pool_.configs[i].indices()));
    });
    if (!options_.spread) return order.resize(std::min(order.size(), options_.top)), order;
    Pool rescored{.prior = pool_.prior};
    for (const std::size_t i : order) rescored.add(pool_.configs[i], scores[i], pool_.threads[i]);
    std::vector<std::size_t> picks = spread_over(rescored, options_.top);
    for (std::size_t& pick : picks) pick = order[pick];
    return picks;
  }

  const RankOptions& options_;
  Compiler compiler_;
  ranking::Job job_;
  Pool pool_;
  Knowledge knowledge_;
  expr::Scope scope_;
  model::Scorer scorer_;
  Compilation summary_;
};

}  // namespace

CompileResult compile_config(const Kernel& kernel, const Device& device, const Config& config,
                             const CompileOptions& options) {
  const Kernel pinned = restricted_to(kernel, config.named_values());
  const RunOptions run;
  ranking::Job job(pinned, device, run);
  const NamedValues macros =
      macros_of(job, Config(job.network.axes, job.network.first_unconstrained));
  return Compiler(kernel.source, device.architecture, options).compile({macros})[0];
}

Ranking rank_compiled(const Kernel& kernel, const Device& device, const RankOptions& options,
                      const CompileOptions& compile) {
  if (options.top == 0 || compile.budget == 0)
    throw Error("the numbers of results and of compiles must be at least 1");
  CompilingRanker ranker(kernel, device, options, compile);
  const Compilation& summary = ranker.summary();
  // Rounds do not depend on the number of threads, so neither does the answer.
  const std::size_t round = std::clamp<std::size_t>(compile.budget / 8, 4, 64);
  constexpr std::size_t hopeless = 32;
  const auto all_failed = [&] {
    return summary.tried > 0 && summary.failures.size() == summary.tried;
  };
  while (summary.tried < compile.budget && !(all_failed() && summary.tried >= hopeless) &&
         ranker.compile_round(std::min(round, compile.budget - summary.tried))) {
  }
  if (all_failed()) {
    const CompileFailure& first = summary.failures[0];
    throw Error("all " + std::to_string(summary.tried) + " compiles failed; for " +
                printable(to_string(first.config)) + ": " + first.message);
  }
  return ranker.ranking();
}

}  // namespace tune
