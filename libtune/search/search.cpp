#include <libtune/search/search.hpp>

#include <libtune/core/limits.hpp>
#include <libtune/core/text.hpp>
#include <libtune/search/detail/warm_start.hpp>
#include <libtune/space/space.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace tune {

using searching::Indices;

struct Search::State {
  static constexpr std::size_t pool_size = 20'000;
  // In log time.
  static constexpr double noise = 0.02;
  static constexpr double failure_penalty = 0.5;
  // A very slow configuration says that its region is bad, but must not swamp the rest.
  static constexpr double most_surprise = 1;

  State(Kernel described, Device target, SearchOptions given)
      : kernel(std::move(described)),
        device(std::move(target)),
        options(std::move(given)),
        job(kernel, device, options.run),
        index(*job.network.axes),
        pool(pool_of(job, pool_size, options.seed)),
        report{.kernel = kernel.name, .device = device.id, .problem = kernel.space.problem} {
    if (options.warm_start.size() > limits::warm_start_runs)
      throw Error(fmt::format("a warm start is limited to {} runs", limits::warm_start_runs));
    std::vector<Indices> leaders;
    for (const std::vector<Trial>& trials : std::exchange(options.warm_start, {})) {
      searching::EarlierRun run = searching::earlier_run(trials, index);
      if (run.empty()) continue;
      std::vector<std::pair<Indices, double>> best(std::min<std::size_t>(run.size(), 16));
      std::ranges::partial_sort_copy(
          run, best, [](const auto& a, const auto& b) { return a.second < b.second; });
      for (const auto& leader : best) leaders.push_back(leader.first);
      runs.push_back(std::move(run));
    }
    index_pool();
    std::erase_if(leaders, [&](const Indices& leader) {
      return is_whole() || place.contains(leader) || !is_valid(leader);
    });
    widen(leaders);
  }

  [[nodiscard]] bool is_whole() const { return pool.counts.launchable == pool.configs.size(); }

  [[nodiscard]] bool is_valid(const Indices& indices) const {
    std::vector<Indices> allowed;
    for (const std::uint32_t i : indices) allowed.push_back({i});
    return Space(searching::narrowed(kernel.space, *job.network.axes, allowed),
                 device_facts(device))
               .count() > 0;
  }

  std::vector<Indices> neighbours_of(const Indices& centre) {
    if (kernel.space.only.names.empty() || pool.counts.valid > 4 * limits::list_values) {
      return searching::neighbours_of(centre, kernel.space, device_facts(device), *job.network.axes,
                                      options.seed + told.size());
    }
    if (rows.rows == 0) rows = Space(kernel.space, device_facts(device)).list();
    return searching::nearest_rows(centre, rows, *job.network.axes);
  }

  void index_pool() {
    place.clear();
    for (std::size_t i = 0; i < pool.configs.size(); ++i)
      place.emplace(pool.configs[i].indices(), i);
  }

  // Adds to the pool, and works the belief out again.
  void widen(const std::vector<Indices>& more) {
    std::vector<Config> configs;
    for (const Indices& indices : more) {
      if (!place.contains(indices)) configs.emplace_back(job.network.axes, indices);
    }
    if (!configs.empty()) {
      add_to_pool(job, pool, std::move(configs));
      index_pool();
    }
    belief = searching::first_belief(pool, runs, options.seed);
    level.reset();
    best_log_time = HUGE_VAL;
    for (const Trial& trial : report.trials) learn(trial);
  }

  void learn(const Trial& trial) {
    const auto found = place.find(index.find(trial.config).value_or(Indices()));
    if (found == place.end() || belief.observations() >= limits::observations) return;
    const double expected = belief.mean(found->second);
    if (trial.time_ms && !level) level = std::log(*trial.time_ms) - expected;
    const double usual = best_log_time < HUGE_VAL ? std::max(expected, best_log_time) : expected;
    const double log_time =
        trial.time_ms ? std::log(*trial.time_ms) - level.value_or(0) : usual + failure_penalty;
    belief.observe(found->second, std::min(log_time, usual + most_surprise), noise);
    if (trial.time_ms) best_log_time = std::min(best_log_time, log_time);
  }

  Kernel kernel;
  Device device;
  SearchOptions options;
  ranking::Job job;
  searching::ValueIndex index;
  ranking::Pool pool;
  SearchReport report;
  std::vector<searching::EarlierRun> runs{};
  std::map<Indices, std::size_t> place{};
  Listing rows{};
  std::set<Indices> told{};
  std::set<Indices> pending{};
  ranking::Surrogate belief{ranking::Pool()};
  // Measured log times less this are on the model's scale.
  std::optional<double> level{};
  double best_log_time = HUGE_VAL;
};

Search::Search(Kernel kernel, Device device, SearchOptions options)
    : state_(std::make_shared<State>(std::move(kernel), std::move(device), std::move(options))) {}

std::vector<Config> Search::ask(std::size_t count) {
  State& s = *state_;
  if (count > limits::spread_results)
    throw Error(
        fmt::format("at most {} candidates can be asked for at once", limits::spread_results));
  std::vector<bool> open(s.pool.configs.size(), true);
  for (const Indices& indices : s.told) {
    if (const auto found = s.place.find(indices); found != s.place.end())
      open[found->second] = false;
  }
  // What is pending is taken to turn out as expected, which sends the next candidate elsewhere.
  ranking::Surrogate belief = s.belief;
  double best = s.best_log_time;
  const auto take = [&](std::size_t i, bool more_follow) {
    open[i] = false;
    best = std::min(best, belief.mean(i));
    if (more_follow && belief.observations() < limits::observations) belief.expect(i);
  };
  for (const Indices& indices : s.pending) {
    if (const auto found = s.place.find(indices); found != s.place.end()) take(found->second, true);
  }
  std::vector<Config> asked;
  while (asked.size() < count) {
    const auto next = belief.most_promising(best, open);
    if (!next) break;
    asked.push_back(s.pool.configs[*next]);
    s.pending.insert(asked.back().indices());
    take(*next, asked.size() < count);
  }
  return asked;
}

bool Search::tell(const Trial& trial) {
  State& s = *state_;
  require_valid_time(trial);
  const Config config = config_of(trial.config);
  if (!s.told.insert(config.indices()).second) return false;
  s.pending.erase(config.indices());
  const Trial& kept = s.report.trials.emplace_back(
      Trial{config.named_values(), trial.time_ms, trial.time_ms ? "" : trial.failure});
  std::vector<Indices> more;
  if (!s.is_whole() && s.report.best() == &kept && s.pool.configs.size() < 2 * State::pool_size) {
    more = s.neighbours_of(config.indices());
  }
  more.push_back(config.indices());
  std::erase_if(more, [&](const Indices& indices) { return s.place.contains(indices); });
  more.empty() ? s.learn(kept) : s.widen(more);
  return true;
}

void Search::set_pending(const Config& config, bool pending) {
  state_->pending.erase(config.indices());
  if (pending && !is_told(config)) state_->pending.insert(config.indices());
}

Config Search::config_of(const NamedValues& values) const {
  const State& s = *state_;
  const auto& axes = s.job.network.axes;
  const auto indices = s.index.find(values);
  if (indices && values.size() == axes->size() && s.place.contains(*indices))
    return {axes, *indices};
  return checked_config(s.kernel.space, device_facts(s.device), *axes, values);
}

bool Search::is_told(const Config& config) const { return state_->told.contains(config.indices()); }
const SearchReport& Search::report() const { return state_->report; }

Config checked_config(const SpaceDescription& space, const NamedValues& facts, const Axes& axes,
                      const NamedValues& values) {
  for (const NamedValue& entry : values) {
    if (std::ranges::count(axes, entry.name, &Axis::name) == 0)
      throw Error(quote(entry.name) + " is not a parameter");
  }
  std::vector<Indices> allowed;
  for (const Axis& axis : axes) {
    const Value* value = find_value(values, axis.name);
    allowed.push_back(searching::ValueIndex({axis}).find(values).value_or(Indices()));
    if (allowed.back().empty())
      throw Error(value == nullptr ? "there is no value for " + axis.name
                                   : quote(to_string(*value)) + " is not a value of " + axis.name);
  }
  const Space one(searching::narrowed(space, axes, allowed), facts);
  if (one.count() == 0) throw Error("the constraints reject " + printable(to_string(values)));
  return one.at(Count(0));
}

}  // namespace tune
