#include <libtune/rank/explain.hpp>

#include <libtune/core/text.hpp>
#include <libtune/rank/detail/job.hpp>
#include <libtune/space/detail/tally.hpp>

#include <algorithm>

namespace tune {
namespace {

Kernel restricted_to(Kernel kernel, const NamedValues& values) {
  kernel.space.only = {};
  for (const auto& [name, value] : values) {
    kernel.space.only.names.push_back(name);
    kernel.space.only.columns.push_back({value});
  }
  return kernel;
}

NamedValues values_in(const Config& config, const expr::ParameterSet& parameters) {
  NamedValues values;
  space::for_each_member(
      parameters, [&](std::size_t p) { values.push_back({config.name(p), config.value(p)}); });
  return values;
}

// The best completion of the given values; failing that a valid one; failing that the first.
Config completion(ranking::Job& job) {
  const ranking::Scan found = scan(job, 1);
  if (!found.picks.empty()) return found.picks[0].config;
  std::vector<std::uint32_t> indices(job.network.axes->size());
  if (space::tally(job.graph(), job.network.groups, job.monitor, indices) == 0)
    indices = job.network.first_unconstrained;
  return {job.network.axes, indices};
}

}  // namespace

Explanation explain(const Kernel& kernel, const Device& device, const NamedValues& config,
                    const RunOptions& options) {
  const Kernel whole = restricted_to(kernel, {});
  ranking::Job job(whole, device, options);
  Explanation result{.ranking = ranking_of(job, scan(job, 1))};
  for (const NamedValue& entry : config) {
    if (std::ranges::count(result.ranking.parameters, entry.name) == 0) {
      throw Error(quote(entry.name) + " is not a parameter" +
                  suggestion(entry.name, result.ranking.parameters));
    }
  }

  const Kernel pinned = restricted_to(kernel, config);
  ranking::Job own(pinned, device, options);
  const Config chosen = completion(own);
  result.candidate.config = chosen;
  for (std::size_t p = 0; p < chosen.size(); ++p) {
    const std::size_t listed = (*job.network.axes)[p].values.size();
    if (chosen.indices()[p] >= listed) result.unlisted.push_back({chosen.name(p), chosen.value(p)});
    if (!own.network.given[p] && listed > 1)
      result.completed.push_back({chosen.name(p), chosen.value(p)});
  }
  for (const auto& [constraint, node] : own.network.conditions) {
    const expr::Scalar verdict = own.graph().evaluate(node, chosen.indices());
    if (verdict.failed() || expr::is_true(verdict.value)) continue;
    result.broken.push_back({constraint, values_in(chosen, own.graph()[node].reads)});
  }
  if (!result.broken.empty()) return result;

  const Estimate estimate = own.evaluator.estimates({&chosen, 1})[0];
  static_cast<Estimate&>(result.candidate) = estimate;
  result.launch = examine(device, estimate.launch());
  if (estimate.refused_by) return result;

  // A result is placed by its first variant, which need not be the one asked about.
  const Kernel variants =
      restricted_to(kernel, values_in(chosen, job.read | own.evaluator.reads()));
  ranking::Job of_variants(variants, device, options);
  const std::vector<ranking::Pick> first = scan(of_variants, 1).picks;
  const ranking::Pick mark = first.empty() ? ranking::Pick{estimate.score, chosen} : first[0];
  const ranking::Standing standing = scan(job, 1, mark).standing;
  result.candidate.rank = standing.ahead + 1;
  result.candidate.variants = mark.variants;
  result.results = standing.results;
  result.tied = standing.tied;
  return result;
}

}  // namespace tune
