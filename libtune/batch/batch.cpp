#include <libtune/batch/batch.hpp>

#include <libtune/base/limits.hpp>
#include <libtune/base/parallel.hpp>

#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>

namespace tune {
namespace {

// With several specs, a row may hold values that only the others have.
NamedValues values_for(const Ranker& ranker, const std::vector<Ranker>& all, NamedValues values) {
  std::erase_if(values, [&](const NamedValue& entry) {
    const auto has_it = [&](const Ranker& one) {
      return find_value(one.kernel().space.problem, entry.name) != nullptr;
    };
    return !has_it(ranker) && std::ranges::any_of(all, has_it);
  });
  return values;
}

// Calls work(row, ranker), and then the actions that it returns in order.
void in_order(const std::vector<Ranker>& rankers, const NextProblem& next, int threads,
              const std::function<std::function<void()>(const ProblemRow&, const Ranker&)>& work,
              const Notify& on_fault) {
  using Rows = std::vector<ProblemRow>;
  using Actions = std::vector<std::function<void()>>;
  constexpr std::size_t rows_at_once = 8;

  const auto fault = [&](std::string message) {
    return [&on_fault, message = std::move(message)] { on_fault(message); };
  };
  const auto read = [&](tbb::flow_control& flow) {
    Rows rows;
    for (std::optional<ProblemRow> row; rows.size() < rows_at_once && (row = next());)
      rows.push_back(std::move(*row));
    if (rows.empty()) flow.stop();
    return rows;
  };
  const auto answer = [&](const Rows& rows) {
    Actions actions;
    for (const ProblemRow& row : rows) {
      if (row.fault) actions.emplace_back(fault(*row.fault));
      for (std::size_t r = 0; r < rankers.size() && !row.fault; ++r) {
        try {
          actions.push_back(work(row, rankers[r]));
        } catch (const Cancelled&) {
          throw;
        } catch (const Error& error) {
          actions.emplace_back(fault(Error(row.position, error.what()).what()));
        }
      }
    }
    return actions;
  };
  with_threads(threads, [&] {
    tbb::parallel_pipeline(4 * static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()),
                           tbb::make_filter<void, Rows>(tbb::filter_mode::serial_in_order, read) &
                               tbb::make_filter<Rows, Actions>(tbb::filter_mode::parallel, answer) &
                               tbb::make_filter<Actions, void>(tbb::filter_mode::serial_in_order,
                                                               [](const Actions& actions) {
                                                                 for (const auto& action : actions)
                                                                   action();
                                                               }));
  });
}

}  // namespace

Axes problem_axes(const std::vector<Ranker>& rankers) {
  Axes all;
  for (const Ranker& ranker : rankers) {
    for (const Axis& axis : problem_axes(ranker.kernel().space.problem)) {
      if (std::ranges::count(all, axis.name, &Axis::name) == 0) all.push_back(axis);
    }
  }
  if (all.empty()) throw Error("the specs have no [problem] values for rows to give");
  return all;
}

void batch(const std::vector<Ranker>& rankers, const NextProblem& next, int threads,
           const std::function<std::function<void()>(Ranking)>& prepare, const Notify& on_fault) {
  in_order(
      rankers, next, threads,
      [&](const ProblemRow& row, const Ranker& ranker) {
        return prepare(ranker.rank(values_for(ranker, rankers, row.problem.values)));
      },
      on_fault);
}

std::vector<Cover> batch_cover(const std::vector<Ranker>& rankers, const NextProblem& next,
                               std::size_t most, std::size_t most_cells, int threads,
                               const Notify& on_fault) {
  std::vector<std::vector<WeightedProblem>> problems(rankers.size());
  in_order(
      rankers, next, threads,
      [&](const ProblemRow& row, const Ranker& ranker) {
        WeightedProblem problem{values_for(ranker, rankers, row.problem.values),
                                row.problem.weight};
        // A bad row is found out here, while its line is known.
        std::ignore = ranker.scores(problem.values);
        return [&own = problems[static_cast<std::size_t>(&ranker - rankers.data())], problem] {
          if (own.size() == limits::list_values)
            throw Error("a cover is limited to " + std::to_string(limits::list_values) +
                        " problems");
          own.push_back(problem);
        };
      },
      on_fault);
  std::vector<Cover> covers;
  for (std::size_t r = 0; r < rankers.size(); ++r) {
    if (!problems[r].empty())
      covers.push_back(cover(rankers[r], problems[r], most, threads, most_cells));
  }
  return covers;
}

}  // namespace tune
