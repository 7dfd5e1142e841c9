#pragma once

#include <libtune/batch/problems.hpp>
#include <libtune/spec/columns.hpp>

#include <functional>
#include <vector>

namespace tune {

using NextProblem = std::function<std::optional<ProblemRow>()>;

/// The problem values of all the rankers' kernels.
Axes problem_axes(const std::vector<Ranker>& rankers);

/// Ranks each problem with each ranker, in parallel and in constant memory. `prepare` gets each
/// ranking on any thread, and returns what to do with it. Those actions, and `on_fault` for each
/// bad row, are then run one at a time in input order.
void batch(const std::vector<Ranker>& rankers, const NextProblem& next, int threads,
           const std::function<std::function<void()>(Ranking)>& prepare, const Notify& on_fault);

/// A cover for each ranker, over the rows that are not bad. `most_cells` is as for cover().
std::vector<Cover> batch_cover(const std::vector<Ranker>& rankers, const NextProblem& next,
                               std::size_t most, std::size_t most_cells, int threads,
                               const Notify& on_fault);

}  // namespace tune
