#include <libtune/rank/ranker.hpp>

#include <libtune/rank/detail/prepared.hpp>
#include <libtune/rank/funnel.hpp>
#include <libtune/spec/mentions.hpp>

#include <atomic>
#include <bit>
#include <chrono>
#include <map>
#include <mutex>

namespace tune {

// For each problem value that is given: its place, and either the value or the bits of its range.
struct KindPart {
  std::size_t place = 0;
  int open_bits = 0;
  Value fixed{};

  auto operator<=>(const KindPart&) const = default;
};
using KindKey = boost::container::small_vector<KindPart, 8>;

// Problems of one kind share their compiled code. A value is either fixed in it, or open within a
// range: narrow enough that products of a few sizes are still exact in doubles.
struct ProblemKind {
  KindKey key{};
  ranking::Numbers open_values{};
};

struct PreparedKind {
  // Null if this kind has to be ranked from scratch.
  std::unique_ptr<const ranking::Prepared> prepared{};
  std::shared_ptr<const std::vector<Config>> configs{};
  std::string why_not{};
};

struct Ranker::State {
  Kernel kernel;
  Device device;
  RankOptions options;
  // By the place of each problem value.
  std::vector<bool> shapes_a_list{};
  std::mutex mutex{};
  std::mutex progress_mutex{};
  std::chrono::steady_clock::time_point checked = std::chrono::steady_clock::now();
  std::atomic<bool> cancelled = false;
  std::map<KindKey, std::shared_ptr<const PreparedKind>> kinds{};

  [[nodiscard]] ProblemKind kind_of(const NamedValues& overrides) const {
    const SpaceDescription& space = kernel.space;
    ProblemKind kind;
    for (const auto& [name, value] : overrides) {
      auto [place, checked_value] =
          checked_problem_value(space.problem, space.allowed, name, value);
      const auto later = std::ranges::lower_bound(kind.key, place, {}, &KindPart::place);
      if (later != kind.key.end() && later->place == place) {
        later->fixed = std::move(checked_value);
      } else {
        kind.key.insert(later, {place, 0, std::move(checked_value)});
      }
    }
    for (KindPart& part : kind.key) {
      const auto* size = std::get_if<std::int64_t>(&part.fixed);
      // 0 and 1 are mostly switches, whose branches are better folded away.
      if (size == nullptr || *size < 2 || *size >= std::int64_t{1} << 50 ||
          shapes_a_list[part.place] ||
          space.parameters.size() + kind.open_values.size() >= limits::parameters)
        continue;
      const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(*size)));
      kind.open_values.push_back(static_cast<double>(*size));
      part = {part.place, std::max(20, (bits + 4) / 5 * 5)};
    }
    return kind;
  }

  [[nodiscard]] NamedValues problem_of(const ProblemKind& kind) const {
    NamedValues problem = kernel.space.problem;
    auto open = kind.open_values.begin();
    for (const KindPart& part : kind.key)
      problem[part.place].value =
          part.open_bits > 0 ? static_cast<std::int64_t>(*open++) : part.fixed;
    return problem;
  }

  [[nodiscard]] Kernel kernel_for(const ProblemKind& kind) const {
    Kernel changed = kernel;
    changed.space.problem = problem_of(kind);
    return changed;
  }

  [[nodiscard]] PreparedKind prepare(const ProblemKind& kind) const try {
    if (options.expand) return {.why_not = "each variant is listed"};
    if (options.compile) return {.why_not = "the leaders are compiled"};
    std::vector<space::OpenValue> open;
    for (const KindPart& part : kind.key) {
      if (part.open_bits > 0)
        open.push_back(
            {kernel.space.problem[part.place].name, 2, std::int64_t{1} << part.open_bits});
    }
    auto prepared =
        std::make_unique<const ranking::Prepared>(kernel_for(kind), device, options, open);
    auto configs = std::make_shared<std::vector<Config>>();
    for (const ranking::Pick& row : prepared->rows()) configs->push_back(row.config);
    return {.prepared = std::move(prepared), .configs = configs};
  } catch (const Error& error) {
    // If the spec is at fault, rank() is going to say so for the problem at hand.
    return {.why_not = error.what()};
  }

  // Null if it has not been met yet.
  std::shared_ptr<const PreparedKind> find(const ProblemKind& kind) {
    const std::scoped_lock lock(mutex);
    const auto found = kinds.find(kind.key);
    return found != kinds.end() ? found->second : nullptr;
  }

  std::shared_ptr<const PreparedKind> prepared_for(const ProblemKind& kind) {
    constexpr std::size_t most_kinds = 64;
    if (auto found = find(kind)) return found;
    const auto made = std::make_shared<const PreparedKind>(prepare(kind));
    const std::scoped_lock lock(mutex);
    if (kinds.size() >= most_kinds) kinds.erase(kinds.begin());
    return kinds.try_emplace(kind.key, made).first->second;
  }
};

Ranker::Ranker(Kernel kernel, Device device, RankOptions options)
    : state_(new State{std::move(kernel), std::move(device), std::move(options)}) {
  if (state_->options.top == 0) throw Error("the number of results must be at least 1");
  std::vector<const Expression*> lists;
  for (const Parameter& parameter : state_->kernel.space.parameters) {
    if (const auto* expression = std::get_if<Expression>(&parameter.values))
      lists.push_back(expression);
  }
  const Names in_lists = mentioned_by(lists, state_->kernel.space);
  for (const NamedValue& each : state_->kernel.space.problem)
    state_->shapes_a_list.push_back(in_lists.contains(each.name));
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
  const ProblemKind kind = state_->kind_of(problem);
  const RankOptions& options = state_->options;
  const auto known = state_->prepared_for(kind);
  std::optional<Ranking> ranking =
      known->prepared ? known->prepared->rank(kind.open_values, options.top, options.spread)
                      : std::nullopt;
  if (!ranking) return tune::rank(state_->kernel_for(kind), state_->device, options);
  ranking->problem = state_->problem_of(kind);
  return std::move(*ranking);
}

std::optional<std::vector<Config>> Ranker::ready_picks(const NamedValues& problem) const {
  const ProblemKind kind = state_->kind_of(problem);
  const auto known = state_->find(kind);
  if (!known || !known->prepared || state_->options.spread) return std::nullopt;
  return known->prepared->picks(kind.open_values, state_->options.top);
}

std::vector<Config> Ranker::picks(const NamedValues& problem) const {
  check_progress();
  if (auto found = ready_picks(problem)) return std::move(*found);
  std::vector<Config> configs;
  for (Candidate& result : rank(problem).results) configs.push_back(std::move(result.config));
  return configs;
}

ScoreTable Ranker::scores(const NamedValues& problem) const {
  check_progress();
  const ProblemKind kind = state_->kind_of(problem);
  const auto known = state_->prepared_for(kind);
  if (auto scores = known->prepared ? known->prepared->scores(kind.open_values) : std::nullopt)
    return {known->configs, std::move(*scores)};
  const Kernel changed = state_->kernel_for(kind);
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
  const auto known = state_->prepared_for(state_->kind_of(problem));
  return {known->prepared ? Engine::prepared : Engine::from_scratch, known->why_not};
}

}  // namespace tune
