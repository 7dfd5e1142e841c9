#include <libtune/rank/ranker.hpp>

#include <libtune/rank/detail/kinds.hpp>
#include <libtune/rank/funnel.hpp>

#include <atomic>
#include <chrono>
#include <mutex>

namespace tune {

struct Ranker::State {
  Kernel kernel;
  Device device;
  RankOptions options;
  ranking::Kinds kinds{kernel, device, options};
  std::mutex progress_mutex{};
  std::chrono::steady_clock::time_point checked = std::chrono::steady_clock::now();
  std::atomic<bool> cancelled = false;

  [[nodiscard]] std::optional<std::vector<Config>> picks(
      const ranking::KnownProblem& problem) const {
    if (problem.prepared() == nullptr || options.spread) return std::nullopt;
    return problem.prepared()->picks(problem.open_values, options.top);
  }
};

Ranker::Ranker(Kernel kernel, Device device, RankOptions options)
    : state_(new State{std::move(kernel), std::move(device), std::move(options)}) {
  if (state_->options.top == 0) throw Error("the number of results must be at least 1");
}

Ranker::Ranker(const Ranker& other) : Ranker(other.kernel(), other.device(), other.options()) {}

Ranker::Ranker(Ranker&& other) noexcept = default;

Ranker& Ranker::operator=(Ranker other) noexcept {
  state_ = std::move(other.state_);
  return *this;
}

Ranker::~Ranker() = default;

void Ranker::check_progress() const {
  State& s = *state_;
  if (!s.options.run.on_progress) return;
  const auto now = std::chrono::steady_clock::now();
  if (const std::unique_lock lock(s.progress_mutex, std::try_to_lock);
      lock && (s.cancelled || now - s.checked > std::chrono::milliseconds(100))) {
    s.checked = now;
    s.cancelled = !s.options.run.on_progress({});
  }
  if (s.cancelled) throw Cancelled();
}

const Kernel& Ranker::kernel() const { return state_->kernel; }
const Device& Ranker::device() const { return state_->device; }

const RankOptions& Ranker::options() const { return state_->options; }

Ranking Ranker::rank(const NamedValues& problem) const {
  check_progress();
  const ranking::KnownProblem known = state_->kinds.meet(problem);
  const RankOptions& options = state_->options;
  std::optional<Ranking> ranking;
  if (const ranking::Prepared* prepared = known.prepared())
    ranking = prepared->rank(known.open_values, options.top, options.spread);
  if (!ranking) return tune::rank(state_->kinds.kernel_for(known), state_->device, options);
  ranking->problem = state_->kinds.values_of(known);
  return std::move(*ranking);
}

std::optional<std::vector<Config>> Ranker::ready_picks(const NamedValues& problem) const {
  return state_->picks(state_->kinds.recall(problem));
}

std::vector<Config> Ranker::picks(const NamedValues& problem) const {
  check_progress();
  if (auto found = state_->picks(state_->kinds.meet(problem))) return std::move(*found);
  std::vector<Config> configs;
  for (Candidate& result : rank(problem).results) configs.push_back(std::move(result.config));
  return configs;
}

ScoreTable Ranker::scores(const NamedValues& problem) const {
  check_progress();
  const ranking::KnownProblem known = state_->kinds.meet(problem);
  const ranking::Prepared* prepared = known.prepared();
  if (auto scores = prepared != nullptr ? prepared->scores(known.open_values) : std::nullopt)
    return {known.kind->configs, std::move(*scores)};
  const Kernel changed = state_->kinds.kernel_for(known);
  ranking::Job job(changed, state_->device, state_->options.run, state_->options.constants);
  if (state_->options.compile) {
    const ranking::Funnel funnel(job, state_->options);
    return {std::make_shared<const std::vector<Config>>(funnel.candidates().configs),
            funnel.candidates().scores};
  }
  auto configs = std::make_shared<std::vector<Config>>();
  ScoreTable table{configs};
  for (ranking::Pick& pick : scan(job, all_results).picks) {
    configs->push_back(std::move(pick.config));
    table.scores.push_back(pick.score);
  }
  return table;
}

EngineChoice Ranker::engine_for(const NamedValues& problem) const {
  const auto known = state_->kinds.meet(problem).kind;
  return {known->prepared ? Engine::prepared : Engine::from_scratch, known->why_not};
}

}  // namespace tune
