#include <libtune/rank/detail/prepared.hpp>

#include <libtune/expr/enclosure.hpp>
#include <libtune/rank/detail/top.hpp>
#include <libtune/spec/mentions.hpp>

#include <unordered_set>
#include <utility>

namespace tune::ranking {
namespace {

// Between the refusal codes and the scores.
constexpr double rejected_outcome = -0.5;

std::vector<Expression> take_open_constraints(SpaceDescription& space,
                                              const std::vector<space::OpenValue>& open) {
  std::vector<Expression> taken;
  std::erase_if(space.constraints, [&](const Expression& constraint) {
    const Names names = mentioned_by({&constraint}, space);
    const bool is_open =
        std::ranges::any_of(open, [&](const auto& value) { return names.contains(value.name); });
    if (is_open) taken.push_back(constraint);
    return is_open;
  });
  return taken;
}

expr::NodeId with_constraints(Job& job, expr::NodeId plain,
                              const std::vector<Expression>& constraints) {
  expr::Graph& graph = job.scope.graph();
  expr::Formula outcome(graph, plain);
  for (const Expression& constraint : constraints) {
    const expr::Formula holds(graph, graph.apply(expr::Op::select, job.scope.compile(constraint),
                                                 graph.constant({1.0}), graph.constant({0.0})));
    if (((graph[holds.id()].reads & ~job.read) << (job.read.size() - job.network.axes->size()))
            .any())
      throw Error(
          "a constraint reads both a problem value and a parameter that the model does not read");
    outcome = select(holds, outcome, min(outcome * 0, 0) + rejected_outcome);
  }
  return outcome.apply(expr::Op::or_else, outcome.lift(model::faulty_outcome)).id();
}

Columns index_columns(const std::vector<Pick>& rows, std::size_t parameters) {
  Columns columns(parameters, std::vector<double>(rows.size() + expr::simd_padding));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t p = 0; p < parameters; ++p) columns[p][row] = rows[row].config.indices()[p];
  }
  return columns;
}

// Bounds repay their cost if the rows are this many times the results that are wanted.
constexpr std::size_t rows_for_each_result = 24;
constexpr std::size_t least_bundled_rows = 256;

}  // namespace

// The best rows of those that it is shown, and the variants that are out of the running.
class Prepared::Leaders {
 public:
  Leaders(const Prepared& prepared, std::size_t most)
      : top(most), prepared_(prepared), best_(most) {}

  void add(std::size_t row, double outcome) {
    if (outcome > best_.threshold()) return;
    if (outcome >= 0) {
      best_.offer({outcome, row});
      if (prepared_.starts_result_[row]) least.add({outcome, 1});
    } else if (outcome == rejected_outcome) {
      rejected += prepared_.variants_[row];
    } else if (outcome > model::faulty_outcome) {
      const Limit reason = refused_by(static_cast<int>(outcome));
      refused[static_cast<std::size_t>(reason)] += prepared_.variants_[row];
    } else {
      is_faulty = true;
    }
  }

  void add_all(const std::vector<double>& outcomes) {
    for (std::size_t row = 0; row < prepared_.rows_.size(); ++row) add(row, outcomes[row]);
  }

  // No row with a higher score can be among the best.
  double threshold() {
    best_.cut_back();
    return best_.threshold();
  }

  std::vector<Entry<std::uint64_t>> take_sorted() { return std::move(best_).sorted(); }

  std::size_t top;
  std::array<std::uint64_t, limit_count> refused{};
  std::uint64_t rejected = 0;
  bool is_faulty = false;
  BestScore least;

 private:
  const Prepared& prepared_;
  Top<std::uint64_t> best_;
};

Prepared::Prepared(Kernel kernel, Device device, const RankOptions& options,
                   const std::vector<space::OpenValue>& open)
    : kernel_(std::move(kernel)),
      device_(std::move(device)),
      run_{.threads = 1, .time_limit_s = options.run.time_limit_s} {
  // Beyond this, setting up a ranking is a small part of its time anyway.
  constexpr std::size_t most_rows = 1 << 15;
  const std::vector<Expression> open_constraints = take_open_constraints(kernel_.space, open);
  Job& job = job_.emplace(kernel_, device_, run_, options.constants, open);
  const std::size_t parameters = job.network.axes->size();
  const expr::NodeId outcome = with_constraints(job, job.scorer.outcome(), open_constraints);
  const expr::NodeId status = with_constraints(job, job.scorer.parts().status, open_constraints);

  job.outcome = {job.scope.graph().constant({1.0})};
  Scan all = scan(job, most_rows + 1, std::nullopt, most_rows);
  const auto valid = all.counts.valid.to_uint64();
  if (all.picks.empty()) throw Error("no configuration is valid");
  if (!valid) throw Error("the configurations are too many to count in 64 bits");
  blank_ = ranking_of(job, {.counts = {all.counts.cartesian}});
  prior_ = prior_of(kernel_, *job.network.axes, !kernel_.work.empty());
  std::unordered_set<Config> first_variants;
  for (const Pick& pick : all.picks) first_variants.insert(pick.config);
  rows_ = options.spread && *valid <= usual_pool_size ? expand(job, std::move(all.picks), most_rows)
                                                      : std::move(all.picks);
  if (options.spread && *valid > usual_pool_size)
    throw Error("the space is too large to spread over whole");
  for (const Pick& row : rows_) {
    variants_.push_back(row.variants.to_uint64().value_or(0));
    starts_result_.push_back(first_variants.contains(row.config));
  }
  all_variants_ = *valid;
  indices_ = index_columns(rows_, parameters);

  const std::vector<expr::NodeId> details = job.scorer.detail_nodes();
  const Bundler::Nodes nodes{outcome, status, job.scorer.parts().floors.back()};
  std::vector<expr::NodeId> roots = details;
  roots.insert(roots.end(), {outcome, job.scorer.threads()});
  const bool is_bundled =
      !options.spread && rows_.size() >= least_bundled_rows && expr::can_enclose(job.graph());
  if (is_bundled) roots.insert(roots.end(), {nodes.status, nodes.floor});
  const Staging& staging = staging_.emplace(job.graph(), roots, parameters);
  outcomes_and_threads_ = staging.stage_for(std::array{outcome, job.scorer.threads()});
  details_ = staging.stage_for(details);
  if (is_bundled) bundler_.emplace(job.scope.graph(), staging, nodes, indices_, rows_.size());
}

Prepared::Problem Prepared::problem_with(const Numbers& values) const {
  constexpr std::size_t most_kept_cells = 1 << 21;
  const Staging& staging = staging_.value();
  Problem problem{staging.numbers_of(values), nullptr};
  const Numbers key = staging.key_of(problem.numbers);
  const std::scoped_lock lock(mutex_);
  auto found = kept_.find(key);
  if (found == kept_.end()) {
    const std::size_t cells = staging.column_nodes().size() * (rows_.size() + expr::batch_rows);
    if (kept_.size() * cells > most_kept_cells) kept_.clear();
    const auto kept = std::make_shared<Kept>();
    kept->columns = staging.columns_for(problem.numbers, indices_, rows_.size());
    found = kept_.emplace(key, kept).first;
  }
  problem.kept = found->second;
  return problem;
}

Columns Prepared::outcomes_and_threads(const Problem& problem) const {
  return whole_outputs(outcomes_and_threads_, problem.kept->columns, problem.numbers, rows_.size(),
                       2);
}

void Prepared::find(Leaders& leaders, const Problem& problem, bool counts_refusals) const {
  if (!bundler_ || leaders.top > rows_.size() / rows_for_each_result)
    return leaders.add_all(outcomes_and_threads(problem)[0]);
  Kept& kept = *problem.kept;
  std::call_once(kept.bundled,
                 [&] { kept.bundles = bundler_->bundle(kept.columns, problem.numbers); });
  bundler_->visit_contenders(kept.bundles, problem.numbers, leaders.top, counts_refusals,
                             {.take =
                                  [&](const Bundles::Bundle& bundle, const double* outcomes) {
                                    for (std::size_t i = 0; i < bundle.size; ++i)
                                      leaders.add(bundle.rows[i], outcomes[i]);
                                  },
                              .highest_of_use = [&] { return leaders.threshold(); }});
}

std::vector<Candidate> Prepared::candidates(const Problem& problem,
                                            std::span<const std::int64_t> rows) const {
  std::vector<Candidate> results;
  results.reserve(rows.size());
  StageRun run(details_, problem.numbers, std::min(rows.size(), expr::batch_rows));
  for (std::size_t first = 0; first < rows.size(); first += expr::batch_rows) {
    const auto batch = rows.subspan(first, std::min(expr::batch_rows, rows.size() - first));
    run.on_chosen_rows(problem.kept->columns, batch);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const Pick& row = rows_[static_cast<std::size_t>(batch[i])];
      results.push_back(
          {job_.value().scorer.estimate_from([&](std::size_t d) { return run.output(d)[i]; }),
           first + i + 1, row.config, row.variants});
    }
  }
  return results;
}

std::optional<std::vector<double>> Prepared::scores(const Numbers& values) const {
  std::vector<double> all = std::move(outcomes_and_threads(problem_with(values))[0]);
  all.resize(rows_.size());
  if (std::ranges::min(all) <= model::faulty_outcome) return std::nullopt;
  return all;
}

std::optional<std::vector<Config>> Prepared::picks(const Numbers& values, std::size_t top) const {
  Leaders leaders(*this, top);
  find(leaders, problem_with(values), false);
  if (leaders.is_faulty) return std::nullopt;
  std::vector<Config> configs;
  for (const Entry<std::uint64_t>& entry : leaders.take_sorted())
    configs.push_back(rows_[entry.key].config);
  return configs;
}

std::optional<Ranking> Prepared::rank(const Numbers& values, std::size_t top, bool spread) const {
  const Problem problem = problem_with(values);
  Leaders leaders(*this, spread ? all_results : top);
  const Columns all = spread ? outcomes_and_threads(problem) : Columns();
  if (spread) {
    leaders.add_all(all[0]);
  } else {
    find(leaders, problem, true);
  }
  if (leaders.is_faulty) return std::nullopt;

  std::vector<std::int64_t> chosen;
  Pool pool{.prior = spread ? prior_ : Prior()};
  for (const Entry<std::uint64_t>& entry : leaders.take_sorted()) {
    chosen.push_back(static_cast<std::int64_t>(entry.key));
    if (spread) pool.add(rows_[entry.key].config, entry.score, all[1][entry.key]);
  }
  if (spread) {
    const std::vector<std::int64_t> in_pool = std::exchange(chosen, {});
    for (const std::size_t pick : spread_over(pool, top)) chosen.push_back(in_pool[pick]);
  }

  Ranking ranking = blank_;
  ranking.is_spread = spread;
  ranking.tied_for_first = leaders.least.count;
  std::uint64_t launchable = all_variants_ - leaders.rejected;
  ranking.counts.valid = launchable;
  for (std::size_t i = 0; i < limit_count; ++i) {
    ranking.counts.cannot_launch[i] = leaders.refused[i];
    launchable -= leaders.refused[i];
  }
  ranking.counts.launchable = launchable;
  ranking.results = candidates(problem, chosen);
  return ranking;
}

}  // namespace tune::ranking
