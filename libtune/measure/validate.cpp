#include <libtune/measure/validate.hpp>

#include <libtune/base/parallel.hpp>
#include <libtune/base/statistics.hpp>
#include <libtune/rank/ranker.hpp>
#include <libtune/rank/result_list.hpp>

#include <algorithm>
#include <map>
#include <span>

namespace tune {
namespace {

using BestOf = std::array<double, pick_counts.size()>;

struct MethodResult {
  BestOf best_of{};
  std::optional<double> spearman{};
};

struct ProblemResult {
  bool has_times = false;
  std::array<MethodResult, 4> methods{};
  std::size_t configurations = 0;
  std::size_t ranked_but_failed = 0;
  std::size_t failed_picks = 0;
  std::size_t picks = 0;
  std::size_t ruled_out_but_ran = 0;
  std::optional<Validation::Point> first_pick{};
  std::vector<Validation::Point> points{};
};

// A problem's share of what is kept for each row of all of them.
struct RowRoom {
  // For its estimated over its measured time. Those that are left over stay at zero.
  std::span<double> ratios;
  // Every so many of them get a point.
  std::size_t first_row = 0;
  std::size_t point_stride = 1;
};

// The problems that have a time, each with its place for a result.
struct Results {
  void add_problem(std::size_t rows) { first_rows.push_back(first_rows.back() + rows); }
  void make_room() {
    problems.resize(first_rows.size() - 1);
    ratios.resize(first_rows.back());
  }
  RowRoom room_of(std::size_t place) {
    constexpr std::size_t most_points = 20'000;
    const std::size_t first = first_rows[place];
    return {std::span(ratios).subspan(first, first_rows[place + 1] - first), first,
            ratios.size() / most_points + 1};
  }

  std::vector<std::size_t> first_rows{0};
  std::vector<ProblemResult> problems;
  std::vector<double> ratios;
};

struct RankedRow {
  std::size_t row = 0;
  double score = 0;
  double waves_over_occupancy = 0;
};

struct RowOrder {
  std::vector<RankedRow> rows{};
  bool scores_are_times = false;
};

// Where a parameter has no column, several results stand for one row; the first counts.
RowOrder row_order(const ResultList& results, const MeasuredProblem& problem) {
  RowOrder order{.scores_are_times = !results.empty() && results[0].score_is_time};
  order.rows.reserve(std::min(results.size(), problem.times_ms.size()));
  std::vector<bool> seen(problem.times_ms.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Candidate& result = results[i];
    const std::size_t row = problem.row_of(result.config).value();
    if (seen[row]) continue;
    seen[row] = true;
    order.rows.push_back(
        {row, result.score, result.waves.whole_waves / result.occupancy.occupancy});
  }
  return order;
}

MethodResult judge(const std::vector<RankedRow>& order, const std::vector<double>& quality,
                   double RankedRow::* score) {
  MethodResult result;
  std::vector<double> scores;
  std::vector<double> slowness;
  for (std::size_t i = 0; i < order.size(); ++i) {
    const double own = quality[order[i].row];
    for (std::size_t k = 0; k < pick_counts.size(); ++k)
      result.best_of[k] = std::max(result.best_of[k], i < pick_counts[k] ? own : 0);
    if (own > 0) {
      scores.push_back(order[i].*score);
      slowness.push_back(-own);
    }
  }
  result.spearman = spearman(scores, slowness);
  return result;
}

// Exact: each row in turn, best first, is the best of the draw if it is drawn and none before it
// is.
BestOf expected_of_random(std::vector<double> quality) {
  std::ranges::sort(quality, std::greater());
  BestOf expected{};
  for (std::size_t k = 0; k < pick_counts.size(); ++k) {
    double none_yet = 1;
    for (std::size_t i = 0; i < quality.size(); ++i) {
      const double drawn = std::min(
          1.0, static_cast<double>(pick_counts[k]) / static_cast<double>(quality.size() - i));
      expected[k] += none_yet * drawn * quality[i];
      none_yet *= 1 - drawn;
    }
  }
  return expected;
}

ProblemResult judge_orders(const Times& times_ms, const RowOrder& spread, RowOrder strict,
                           const RowRoom& room) {
  std::vector<double> quality;
  quality.reserve(times_ms.size());
  const double best_ms = least_of(times_ms).value();
  for (const auto& time : times_ms) quality.push_back(time ? best_ms / *time : 0);
  std::vector<RankedRow>& order = strict.rows;

  ProblemResult result{.has_times = strict.scores_are_times, .configurations = times_ms.size()};
  result.ruled_out_but_ran =
      quality.size() - static_cast<std::size_t>(std::ranges::count(quality, 0.0));
  for (std::size_t i = 0; i < order.size(); ++i) {
    const auto& time = times_ms[order[i].row];
    if (time) {
      const Validation::Point point{order[i].score, *time};
      room.ratios[i] = point.score / point.time_ms;
      if (i == 0) result.first_pick = point;
      if ((room.first_row + i) % room.point_stride == 0) result.points.push_back(point);
    }
    result.ruled_out_but_ran -= time ? 1 : 0;
    result.ranked_but_failed += time ? 0 : 1;
    result.picks += i < pick_counts[1] ? 1 : 0;
    result.failed_picks += i < pick_counts[1] && !time ? 1 : 0;
  }
  result.methods[0] = judge(order, quality, &RankedRow::score);
  result.methods[1] = {judge(spread.rows, quality, &RankedRow::score).best_of};
  std::ranges::sort(order, {},
                    [](const RankedRow& r) { return std::pair(r.waves_over_occupancy, r.row); });
  result.methods[2] = judge(order, quality, &RankedRow::waves_over_occupancy);
  result.methods[3] = {expected_of_random(std::move(quality))};
  return result;
}

// The options for one problem, which gets one thread.
RankOptions options_for(const RankOptions& options, bool spread) {
  return {.top = spread ? pick_counts.back() : all_results,
          .spread = spread,
          .run = {.threads = 1, .time_limit_s = options.run.time_limit_s},
          .constants = options.constants,
          .compile = options.compile};
}

ProblemResult judge_problem(const MeasuredProblem& problem, const Device& device,
                            const RankOptions& options, const RowRoom& room) {
  const auto order_of = [&](bool spread) {
    RowOrder order;
    with_ranking(problem.kernel, device, options_for(options, spread),
                 [&](const RankingView& view) { order = row_order(view.results, problem); });
    return order;
  };
  const RowOrder spread = order_of(true);
  return judge_orders(problem.times_ms, spread, order_of(false), room);
}

// A problem of a run, and where its result goes.
struct PlacedProblem {
  const MeasuredRun::Problem* problem;
  std::size_t place;
};

// These problems have the same rows, so the kernel is compiled for all of them together.
void judge_alike(const MeasuredRun& run, std::span<const PlacedProblem> alike, const Device& device,
                 const RankOptions& options, int threads, Results& results) {
  const MeasuredProblem first = run.in_full(*alike[0].problem);
  if (alike.size() == 1) {
    const std::size_t place = alike[0].place;
    results.problems[place] = judge_problem(first, device, options, results.room_of(place));
    return;
  }
  const Ranker spreader(first.kernel, device, options_for(options, true));
  const Ranker sorter(first.kernel, device, options_for(options, false));
  parallel_for(alike.size(), threads, [&](std::size_t i) {
    const auto [problem, place] = alike[i];
    const NamedValues values = run.values_of(*problem);
    const auto order_of = [&](const Ranker& ranker) {
      return row_order(ResultList(ranker.rank(values).results), first);
    };
    const RowOrder spread = order_of(spreader);
    results.problems[place] =
        judge_orders(problem->times_ms(), spread, order_of(sorter), results.room_of(place));
  });
}

Quality summarised(const char* method, const std::vector<ProblemResult>& results, std::size_t m) {
  Quality quality{method};
  std::vector<double> first_picks;
  std::vector<double> correlations;
  for (const ProblemResult& result : results) {
    const MethodResult& own = result.methods[m];
    for (std::size_t k = 0; k < pick_counts.size(); ++k)
      quality.best_of[k] += own.best_of[k] / static_cast<double>(results.size());
    first_picks.push_back(own.best_of[0]);
    if (own.spearman) correlations.push_back(*own.spearman);
  }
  if (quality.method != "random")
    quality.first_pick_5th_percentile = quantile_of(first_picks, 0.05);
  if (!correlations.empty()) quality.spearman = mean_of(correlations);
  return quality;
}

Validation summary_of(Results all, const std::string& kernel, const Device& device) {
  const std::vector<ProblemResult>& results = all.problems;
  if (results.empty()) throw Error("no recorded configuration has a time");
  Validation total{.kernel = kernel, .device = device, .problems = results.size()};
  for (const char* method : {"model", "spread", "waves_over_occupancy", "random"}) {
    total.qualities.push_back(summarised(method, results, total.qualities.size()));
  }
  for (const ProblemResult& own : results) {
    total.configurations += own.configurations;
    total.ranked_but_failed += own.ranked_but_failed;
    total.failed_picks += own.failed_picks;
    total.picks += own.picks;
    total.ruled_out_but_ran += own.ruled_out_but_ran;
    total.points.insert(total.points.end(), own.points.begin(), own.points.end());
    if (own.first_pick) total.first_picks.push_back(*own.first_pick);
  }
  std::vector<double>& ratios = all.ratios;
  std::erase(ratios, 0.0);
  if (ratios.empty() || !results[0].has_times) return total;
  total.time_ratio = quantile_among(ratios, 0.5);
  for (double& ratio : ratios) ratio = std::abs(ratio - 1);
  total.time_error = quantile_among(ratios, 0.5);
  return total;
}

}  // namespace

Validation validate(const MeasuredRun& run, const Device& device, const RankOptions& options) {
  // A longer list repays its own compile, and is better ranked without holding all its results.
  constexpr std::size_t most_shared_rows = 4096;
  std::vector<std::vector<PlacedProblem>> families;
  std::map<std::vector<std::uint32_t>, std::size_t> family_by_rows;
  Results results;
  std::size_t usable = 0;
  for (const MeasuredRun::Problem& problem : run.problems()) {
    if (std::ranges::max(problem.times_or_zero_ms) == 0) continue;
    results.add_problem(problem.configs.size());
    std::size_t family = families.size();
    if (problem.configs.size() <= most_shared_rows)
      family = family_by_rows.try_emplace(problem.configs, family).first->second;
    if (family == families.size()) families.emplace_back();
    families[family].push_back({&problem, usable++});
  }
  results.make_room();
  // The inner loops share the threads that the whole job has.
  const int threads = options.run.threads == 1 ? 1 : 0;
  with_threads(options.run.threads, [&] {
    parallel_for(families.size(), threads, [&](std::size_t f) {
      judge_alike(run, families[f], device, options, threads, results);
    });
  });
  return summary_of(std::move(results), run.kernel_name(), device);
}

Validation validate(const std::vector<MeasuredProblem>& problems, const Device& device,
                    const RankOptions& options) {
  std::vector<const MeasuredProblem*> usable;
  Results results;
  for (const MeasuredProblem& problem : problems) {
    if (!problem.best_ms()) continue;
    usable.push_back(&problem);
    results.add_problem(problem.times_ms.size());
  }
  results.make_room();
  parallel_for(usable.size(), options.run.threads, [&](std::size_t p) {
    results.problems[p] = judge_problem(*usable[p], device, options, results.room_of(p));
  });
  return summary_of(std::move(results), usable.empty() ? "" : usable[0]->kernel.name, device);
}

}  // namespace tune
