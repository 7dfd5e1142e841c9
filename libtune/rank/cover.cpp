#include <libtune/rank/cover.hpp>

#include <libtune/base/limits.hpp>
#include <libtune/base/parallel.hpp>
#include <libtune/rank/job.hpp>

#include <fmt/format.h>
#include <Eigen/Core>

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace tune {
namespace {

// Far above any loss, so that serving one more problem comes before serving the others better.
constexpr float unserved = 1000;

// A column for each configuration that some problem can launch, and a row for each problem.
struct Losses {
  std::vector<Config> configs{};
  std::vector<Eigen::ArrayXf> columns{};
  Eigen::ArrayXf weights;
};

Losses losses_of(const Ranker& ranker, const std::vector<WeightedProblem>& problems, int threads,
                 std::size_t most_cells) {
  constexpr std::size_t at_once = 64;
  Losses losses{.weights = Eigen::ArrayXf(std::ssize(problems))};
  std::unordered_map<Config, std::size_t> column_of;
  for (std::size_t first = 0; first < problems.size(); first += at_once) {
    std::vector<ScoreTable> tables(std::min(at_once, problems.size() - first));
    parallel_for(tables.size(), threads,
                 [&](std::size_t i) { tables[i] = ranker.scores(problems[first + i].values); });
    std::unordered_map<const void*, std::vector<std::size_t>> columns_of_list;
    for (std::size_t i = 0; i < tables.size(); ++i) {
      const auto& [configs, scores] = tables[i];
      const auto row = static_cast<Eigen::Index>(first + i);
      losses.weights[row] = static_cast<float>(problems[first + i].weight);
      double best = HUGE_VAL;
      for (const double score : scores) best = score > 0 ? std::min(best, score) : best;
      auto& columns =
          columns_of_list.try_emplace(configs.get(), scores.size(), SIZE_MAX).first->second;
      for (std::size_t c = 0; c < scores.size(); ++c) {
        if (scores[c] <= 0) continue;
        if (columns[c] == SIZE_MAX)
          columns[c] = column_of.try_emplace((*configs)[c], column_of.size()).first->second;
        if (columns[c] == losses.columns.size()) {
          if ((columns[c] + 1) * problems.size() > most_cells) {
            throw Error(
                fmt::format("a cover is limited to {} problems times configurations; narrow them "
                            "with --only or --set",
                            most_cells));
          }
          losses.configs.push_back((*configs)[c]);
          losses.columns.emplace_back(Eigen::ArrayXf::Constant(std::ssize(problems), unserved));
        }
        losses.columns[columns[c]][row] = static_cast<float>(1 - best / scores[c]);
      }
    }
  }
  losses.weights /= losses.weights.maxCoeff();
  return losses;
}

Eigen::ArrayXf best_losses(const Losses& losses, const std::vector<std::size_t>& chosen) {
  Eigen::ArrayXf best = Eigen::ArrayXf::Constant(losses.weights.size(), unserved);
  for (const std::size_t c : chosen) best = best.min(losses.columns[c]);
  return best;
}

std::vector<std::size_t> choose_columns(const Ranker& ranker, const Losses& losses,
                                        std::size_t most, int threads) {
  std::vector<std::size_t> chosen;
  std::vector<double> gains(losses.columns.size());
  // Adds the column that gains most, or `otherwise` if none gains more than that does.
  const auto add_best = [&](std::optional<std::size_t> otherwise) {
    ranker.check_progress();
    const Eigen::ArrayXf now = best_losses(losses, chosen);
    parallel_for(gains.size(), threads, [&](std::size_t c) {
      gains[c] = ((now - losses.columns[c]).max(0) * losses.weights).cast<double>().sum();
    });
    const auto best = static_cast<std::size_t>(std::ranges::max_element(gains) - gains.begin());
    const bool better = gains[best] > (otherwise ? gains[*otherwise] : 0);
    if (better || otherwise) chosen.push_back(better ? best : *otherwise);
    return better;
  };
  while (chosen.size() < most && add_best(std::nullopt)) {
  }
  constexpr std::size_t most_rounds = 10;
  for (std::size_t tries = 0, unchanged = 1;
       unchanged < chosen.size() && tries < most_rounds * chosen.size(); ++tries) {
    const std::size_t oldest = chosen.front();
    chosen.erase(chosen.begin());
    unchanged = add_best(oldest) ? 1 : unchanged + 1;
  }
  return chosen;
}

}  // namespace

Cover cover(const Ranker& ranker, const std::vector<WeightedProblem>& problems, std::size_t most,
            int threads, std::optional<std::size_t> most_cells) {
  if (most == 0 || problems.empty())
    throw Error("a cover needs at least one problem and one configuration");
  for (const WeightedProblem& problem : problems) {
    if (!(problem.weight > 0 && problem.weight < 1e30))
      throw Error("a problem's weight must be above zero");
  }
  const Losses losses =
      losses_of(ranker, problems, threads, most_cells.value_or(limits::cover_cells));
  std::vector<std::size_t> chosen(losses.columns.size());
  std::iota(chosen.begin(), chosen.end(), 0);
  if (chosen.size() > most && most < problems.size())
    chosen = choose_columns(ranker, losses, most, threads);

  Cover result{.kernel = ranker.kernel().name, .device = ranker.device()};
  std::unordered_map<std::size_t, std::size_t> place_of;
  double total_weight = 0;
  for (Eigen::Index p = 0; p < std::ssize(problems); ++p) {
    Assignment& assignment =
        result.assignments.emplace_back(Assignment{problems[static_cast<std::size_t>(p)]});
    const auto best =
        std::ranges::min_element(chosen, {}, [&](std::size_t c) { return losses.columns[c][p]; });
    if (best != chosen.end() && losses.columns[*best][p] < unserved) {
      assignment.config = place_of.try_emplace(*best, place_of.size()).first->second;
      assignment.loss = losses.columns[*best][p];
      if (assignment.config == result.configs.size())
        result.configs.push_back(losses.configs[*best]);
    }
    result.mean_loss += assignment.loss * assignment.problem.weight;
    result.worst_loss = std::max(result.worst_loss, assignment.loss);
    total_weight += assignment.problem.weight;
  }
  result.mean_loss /= total_weight;

  std::vector<Ranker> pinned;
  for (const Config& config : result.configs)
    pinned.emplace_back(restricted_to(ranker.kernel(), config.named_values()), ranker.device(),
                        RankOptions{.run = {.threads = 1},
                                    .constants = ranker.options().constants,
                                    .compile = ranker.options().compile});
  parallel_for(problems.size(), threads, [&](std::size_t p) {
    Assignment& assignment = result.assignments[p];
    if (!assignment.config) return;
    const Ranking alone = pinned[*assignment.config].rank(problems[p].values);
    if (alone.results.empty())
      throw Error(to_string(result.configs[*assignment.config]) +
                  " turns out not to launch once it is compiled; allow more compiles");
    assignment.estimate = alone.results[0];
  });
  return result;
}

}  // namespace tune
