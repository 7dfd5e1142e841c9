#include <libtune/rank/explain.hpp>

#include <libtune/base/text.hpp>
#include <libtune/rank/job.hpp>
#include <libtune/space/tally.hpp>

#include <algorithm>

namespace tune {
namespace {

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

Explanation explain_alone(const Kernel& kernel, const Device& device, const NamedValues& config,
                          const RunOptions& options) {
  std::vector<std::string> parameters;
  for (const Parameter& parameter : kernel.space.parameters) parameters.push_back(parameter.name);
  for (const NamedValue& entry : config) {
    if (std::ranges::count(parameters, entry.name) == 0)
      throw Error(quote(entry.name) + " is not a parameter" + suggestion(entry.name, parameters));
  }
  const Kernel pinned = restricted_to(kernel, config);
  ranking::Job own(pinned, device, options);
  Explanation result;
  const Config& chosen = result.candidate.config = completion(own);
  for (const auto& [constraint, node] : own.network.conditions) {
    const expr::Scalar verdict = own.graph().evaluate(node, chosen.indices());
    if (verdict.failed() || expr::is_true(verdict.value)) continue;
    result.broken.push_back({constraint, values_in(chosen, own.graph()[node].reads)});
  }
  if (!result.broken.empty()) return result;
  static_cast<Estimate&>(result.candidate) = own.scorer.estimates({&chosen, 1})[0];
  result.launch = examine(device, result.candidate.launch());
  return result;
}

Explanation explain(const Kernel& kernel, const Device& device, const NamedValues& config,
                    const RunOptions& options) {
  Explanation result = explain_alone(kernel, device, config, options);
  const Kernel whole = restricted_to(kernel, {});
  ranking::Job job(whole, device, options);
  const Config& chosen = result.candidate.config;
  expr::ParameterSet distinguishing = job.read;
  for (std::size_t p = 0; p < chosen.size(); ++p) {
    const std::size_t listed = (*job.network.axes)[p].values.size();
    if (chosen.indices()[p] >= listed)
      result.unlisted.push_back({chosen.name(p), chosen.value(p)}), distinguishing.set(p);
    if (find_value(config, chosen.name(p)) == nullptr && listed > 1)
      result.completed.push_back({chosen.name(p), chosen.value(p)});
  }
  std::optional<ranking::Pick> mark;
  if (result.launch && !result.candidate.refused_by) {
    // A result is placed by its first variant, which need not be the one asked about.
    const Kernel variants = restricted_to(kernel, values_in(chosen, distinguishing));
    ranking::Job of_variants(variants, device, options);
    mark = scan(of_variants, 1).picks.at(0);
  }
  ranking::Scan found = scan(job, 1, mark);
  if (mark) {
    result.candidate.rank = found.standing.ahead + 1;
    result.candidate.variants = mark->variants;
    result.results = found.standing.results;
    result.tied = found.standing.tied;
  }
  result.ranking = ranking_of(job, std::move(found));
  return result;
}

}  // namespace tune
