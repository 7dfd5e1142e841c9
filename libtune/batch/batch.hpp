#pragma once

#include <libtune/batch/problems.hpp>
#include <libtune/spec/load.hpp>

#include <functional>
#include <vector>

namespace tune {

using NextProblem = std::function<std::optional<ProblemRow>()>;

/// One for each kernel on each device, kernel by kernel.
std::vector<Ranker> load_rankers(const std::vector<KernelRequest>& kernels,
                                 const std::vector<Device>& devices,
                                 const std::function<RankOptions(const Kernel&)>& options_for,
                                 const Notify& notify);

/// The problem values of all the rankers' kernels.
Axes problem_axes(const std::vector<Ranker>& rankers);

/// Ranks each problem with each ranker, in parallel and in constant memory. `prepare` gets each
/// ranking on any thread, and returns what to do with it. Those actions, and `on_fault` for each
/// bad row, are then run one at a time in input order. Returns the number of faults.
std::size_t batch(const std::vector<Ranker>& rankers, const NextProblem& next, int threads,
                  const std::function<std::function<void()>(Ranking)>& prepare,
                  const Notify& on_fault);

/// A cover for each ranker, over the rows that are not bad. `faults` counts the others.
std::vector<Cover> batch_cover(const std::vector<Ranker>& rankers, const NextProblem& next,
                               std::size_t most, int threads, const Notify& on_fault,
                               std::size_t& faults);

}  // namespace tune
