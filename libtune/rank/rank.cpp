#include <libtune/rank/rank.hpp>

#include <libtune/rank/funnel.hpp>

#include <ostream>

namespace tune {

Ranking rank(const Kernel& kernel, const Device& device, const RankOptions& options) {
  if (options.top == 0) throw Error("the number of results must be at least 1");
  ranking::Job job(kernel, device, options.run, options.constants);
  if (options.spread || options.compile) return ranking::Funnel(job, options).ranking();
  // Scores alone decide the strict order, so it needs no pool of candidates.
  ranking::Scan found = scan(job, options.top);
  if (options.expand) found.picks = expand(job, std::move(found.picks), options.top);
  return ranking_of(job, std::move(found));
}

bool spreads_by_default(const Kernel& kernel, const RankOptions& options) {
  return kernel.work.empty() && !options.expand && options.top <= limits::spread_results;
}

Ranking ranking::ranking_of(const Job& job, Scan scan) {
  std::vector<Pick>& picks = scan.picks;
  Ranking ranking{.kernel = job.kernel.name,
                  .device = job.device,
                  .problem = job.kernel.space.problem,
                  .counts = scan.counts,
                  .quality = job.kernel.quality,
                  .tied_for_first = scan.tied_for_first};
  for (const Axis& axis : *job.network.axes) ranking.parameters.push_back(axis.name);
  std::vector<Config> configs;
  configs.reserve(picks.size());
  for (Pick& pick : picks) configs.push_back(std::move(pick.config));
  std::vector<Estimate> estimates = job.scorer.estimates(configs);
  ranking.results.reserve(picks.size());
  for (std::size_t i = 0; i < picks.size(); ++i) {
    ranking.results.push_back(
        {std::move(estimates[i]), i + 1, std::move(configs[i]), std::move(picks[i].variants)});
  }
  return ranking;
}

std::ostream& operator<<(std::ostream& out, const Candidate& candidate) {
  return out << candidate.rank << ". " << candidate.config << " (" << candidate.occupancy
             << ", score " << candidate.score << ")";
}

}  // namespace tune
