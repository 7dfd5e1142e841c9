// How good the picks are on the recorded timings in $TUNE_DATA/measured. Each GPU's figures use the
// model constants that are best on all the other GPUs, so they are figures for an unseen GPU.
#include <libtune/base/parallel.hpp>
#include <libtune/base/statistics.hpp>
#include <libtune/measure/validate.hpp>

#include <fmt/format.h>

#include "sweeps.hpp"

#include <algorithm>

namespace {

using namespace tune;

// Three plausible values of each fitted constant.
std::vector<ModelConstants> constants_to_try() {
  std::vector<ModelConstants> grid;
  for (const double latency : {1.0, 1.5, 2.25}) {
    for (const double barrier : {30, 60, 120}) {
      for (const double tail : {0.25, 0.5, 1.0}) {
        for (const double transfer : {1, 2, 4}) grid.push_back({latency, barrier, tail, transfer});
      }
    }
  }
  return grid;
}

// The mean of the first pick and the best of three.
double merit(const bench::Measured& file, const ModelConstants& constants) {
  std::vector<double> qualities(file.problems.size());
  parallel_for(qualities.size(), 0, [&](std::size_t p) {
    const MeasuredProblem& problem = file.problems[p];
    const auto picks =
        rank(problem.kernel, file.device, {.top = 3, .run = {.threads = 1}, .constants = constants})
            .results;
    double best = 0;
    for (const Candidate& pick : picks) {
      const auto time = problem.times_ms[problem.row_of(pick.config).value()];
      best = std::max(best, time ? problem.best_ms().value() / *time : 0);
      qualities[p] += pick.rank == 1 ? best / 2 : 0;
    }
    qualities[p] += best / 2;
  });
  return mean_of(qualities);
}

// Every kernel counts the same, however many files it has.
ModelConstants best_without(const std::string& device, const std::vector<bench::Measured>& files,
                            const std::vector<std::vector<double>>& merits) {
  const std::vector<ModelConstants> grid = constants_to_try();
  std::vector<double> totals(grid.size());
  for (std::size_t f = 0; f < files.size(); ++f) {
    const auto siblings = std::ranges::count_if(files, [&](const auto& other) {
      return other.kernel == files[f].kernel && other.device.id != device;
    });
    for (std::size_t c = 0; c < grid.size() && files[f].device.id != device; ++c)
      totals[c] += merits[f][c] / static_cast<double>(siblings);
  }
  return grid[static_cast<std::size_t>(std::ranges::max_element(totals) - totals.begin())];
}

std::string describe(const ModelConstants& c) {
  return fmt::format("{} {} {} {}", c.loaded_latency, c.barrier_cycles, c.tail_share,
                     c.transfer_share);
}

void report(const std::vector<bench::Measured>& files) {
  std::vector<std::vector<double>> merits;
  for (const bench::Measured& file : files) {
    auto& row = merits.emplace_back();
    for (const ModelConstants& constants : constants_to_try())
      row.push_back(merit(file, constants));
  }
  fmt::print(
      "\nQuality of the picks, each GPU left out of the fit. Constants on all: {} (built in: {})\n"
      "| Kernel | GPU | First | Of 3 | 5th pct. | Spread 10 | No work, spread 10 | Random 10 | "
      "Spearman | Failed picks | Constants |\n",
      describe(best_without("", files, merits)), describe({}));
  std::array<std::vector<double>, 4> sweeps;
  for (const bench::Measured& file : files) {
    const ModelConstants constants = best_without(file.device.id, files, merits);
    const Validation v = validate(file.problems, file.device, {.constants = constants});
    const std::array figures{
        v.qualities[0].best_of[0], v.qualities[1].best_of[2],
        validate(bench::without_work(file.problems), file.device).qualities[1].best_of[2],
        v.qualities[3].best_of[2]};
    fmt::print(
        "| {} | {} | {:.3f} | {:.3f} | {} | {:.3f} | {:.3f} | {:.3f} | {:.2f} | {} of {} | {} |\n",
        file.kernel, file.device.id, figures[0], v.qualities[0].best_of[1],
        file.is_sweep()
            ? ""
            : fmt::format("{:.3f}", v.qualities[0].first_pick_5th_percentile.value_or(0)),
        figures[1], figures[2], figures[3], v.qualities[0].spearman.value_or(0), v.failed_picks,
        v.picks, describe(constants));
    for (std::size_t i = 0; i < figures.size() && file.is_sweep(); ++i)
      sweeps[i].push_back(figures[i]);
  }
  fmt::print("| The {} sweeps | | {:.3f} | | | {:.3f} | {:.3f} | {:.3f} | | | |\n",
             sweeps[0].size(), mean_of(sweeps[0]), mean_of(sweeps[1]), mean_of(sweeps[2]),
             mean_of(sweeps[3]));
}

}  // namespace

int main() { return bench::run_on_measured(report); }
