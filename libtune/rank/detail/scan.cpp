#include <libtune/rank/job.hpp>

#include <libtune/expr/enclosure.hpp>
#include <libtune/rank/detail/draw.hpp>
#include <libtune/rank/detail/pick_list.hpp>
#include <libtune/rank/detail/prune.hpp>
#include <libtune/rank/detail/top.hpp>
#include <libtune/space/tally.hpp>
#include <libtune/space/walk.hpp>

#include <oneapi/tbb/enumerable_thread_specific.h>

namespace tune::ranking {
namespace {

using namespace space;

// A group, and the loops that visit it.
struct Visits {
  Group group;
  Chain chain;
};

// The parameters that the model reads have to be the outer loops, but it may be the others that
// prune them, as in `a == 2 * u and b == 3 * u`. Listing the group in its own best order then
// shows which combinations are worth a visit.
template <class Key>
Visits visits_of(Job& job, const Group& group, const KeyLayout& layout) {
  constexpr double quick_candidates = 1e7;
  constexpr std::size_t most_listed = 1 << 20;
  const NodeId outcome = job.outcome.node;
  Chain direct = arrange(job.graph(), group, job.read, {&outcome, 1});
  const double tested = effort(direct).tested;
  if (tested < quick_candidates || (group.parameter_set() & ~job.read).none())
    return {group, direct};
  const Chain free = unfolded(arrange(job.graph(), group));
  if (effort(free).tested * 8 > tested) return {group, direct};
  auto keys = collect<KeyAlgebra<Key>>(job.graph(), free, layout, job.monitor, most_listed);
  if (!keys) return {group, direct};
  Key mask = 0;
  for (const auto& field : layout.fields) {
    if (job.read[field.parameter]) mask |= ((Key{1} << field.bits) - 1) << field.shift;
  }
  for (Key& key : *keys) key &= mask;
  std::sort(keys->begin(), keys->end());
  keys->erase(std::unique(keys->begin(), keys->end()), keys->end());
  const auto table = variable_of(layout, job.read & group.parameter_set(), *keys, std::identity());
  const Group narrowed = with_table(group, table);
  return {narrowed, arrange(job.graph(), narrowed, job.read, {&outcome, 1})};
}

// Operations that do not read the innermost loop's parameters run once for all of its rows, so the
// loop that the fewest depend on goes innermost, unless it is too short to repay them.
void order_for_hoisting(const Job& job, std::vector<Chain>& chains) {
  const NodeId outcome = job.outcome.node;
  std::vector<NodeId> operations = job.graph().closure({&outcome, 1});
  const auto parameters_of = [](const Chain& chain) {
    ParameterSet set;
    for (const Level& level : chain) set |= level.variable->parameter_set();
    return set;
  };
  for (std::size_t inner = chains.size(); inner > 1; --inner) {
    const auto cost_as_innermost = [&](const Chain& chain) {
      const ParameterSet own = parameters_of(chain);
      const double rows = std::max(1.0, effort(chain).rows);
      double cost = effort(chain).tested / rows * 4;
      for (const NodeId id : operations) {
        const ParameterSet& reads = job.graph()[id].reads;
        if ((reads & ~own).any())
          cost += cost_of(job.graph()[id]) * ((reads & own).any() ? 1 : 1 / rows);
      }
      return cost;
    };
    const auto open = std::span(chains).first(inner);
    std::iter_swap(std::ranges::min_element(open, {}, cost_as_innermost), open.end() - 1);
    const ParameterSet placed = parameters_of(open.back());
    std::erase_if(operations, [&](NodeId id) { return (job.graph()[id].reads & placed).any(); });
  }
}

// What one thread has seen.
template <class Key>
struct Tallies {
  using Tally = typename TallyAlgebra<Key>::Element;

  Top<Key> top;
  const KeyLayout* layout;
  const Pick* mark;
  std::uint64_t most_results;
  std::optional<model::LastStep> last_step;
  Standing standing{};
  BestScore best{};
  Key valid{};
  std::array<Key, limit_count> cannot_launch{};
  Tally faulty{};

  void add(const expr::SimdKernels& kernels, typename Walk<TallyAlgebra<Key>>::Rows& rows,
           bool all_single) {
    Key sum = all_single ? rows.size() : 0;
    for (std::size_t i = 0; i < rows.size() && !all_single; ++i) sum += rows[i].count;
    valid += sum;
    standing.results += rows.size();
    if (standing.results > most_results) fail_too_many_results();
    const double* outcomes = rows.column(0);
    const double highest_score = std::max(top.threshold(), mark != nullptr ? mark->score : 0);
    const double highest_of_note =
        last_step ? last_step->most_squared_cycles(highest_score) : highest_score;
    if (all_single && count_if_only_refusals(kernels, {outcomes, rows.size()}, highest_of_note))
      return;
    // Refusals are negative, so one comparison finds both them and the contenders.
    std::array<std::int64_t, expr::column_stride> notable;
    const std::size_t count =
        kernels.select_at_most(outcomes, highest_of_note, notable.data(), rows.size());
    // Neighbours are mostly refused for one reason, and are then added up together.
    for (std::size_t at = 0; at < count;) {
      const double outcome = outcomes[notable[at]];
      const auto row = [&] { return rows[static_cast<std::size_t>(notable[at])]; };
      if (outcome >= 0) {
        const Tally own = row();
        const double score = last_step ? last_step->time_ms(outcome) : outcome;
        top.offer({score, own.first, own.count});
        best.add({score, 1});
        if (mark != nullptr) compare_with_mark(score, own.first);
        ++at;
      } else if (outcome > model::faulty_outcome) {
        const std::size_t first = at;
        Key refused{};
        for (; at < count && outcomes[notable[at]] == outcome; ++at)
          refused += all_single ? Key{1} : row().count;
        standing.results -= at - first;
        cannot_launch[static_cast<std::size_t>(refused_by(static_cast<int>(outcome)))] += refused;
      } else {
        TallyAlgebra<Key>::add(faulty, row());
        ++at;
      }
    }
  }

  // Once there are leaders, most batches have nothing else of note. Each reason takes one pass.
  bool count_if_only_refusals(const expr::SimdKernels& kernels, std::span<const double> outcomes,
                              double highest_of_note) {
    expr::Split split = kernels.split_at(outcomes.data(), model::faulty_outcome, outcomes.size());
    if (split.rows_at_most > 0) return false;
    std::array<std::uint16_t, limit_count> refused{};
    while (split.least_above < 0) {
      const expr::Split next =
          kernels.split_at(outcomes.data(), split.least_above, outcomes.size());
      const Limit reason = refused_by(static_cast<int>(split.least_above));
      refused[static_cast<std::size_t>(reason)] =
          static_cast<std::uint16_t>(next.rows_at_most - split.rows_at_most);
      split = next;
    }
    if (split.least_above <= highest_of_note) return false;
    standing.results -= split.rows_at_most;
    for (std::size_t i = 0; i < limit_count; ++i) cannot_launch[i] += refused[i];
    return true;
  }

  void compare_with_mark(double score, const Key& key) {
    if (score != mark->score) {
      standing.ahead += score < mark->score ? 1 : 0;
      return;
    }
    ++standing.tied;
    std::vector<std::uint32_t> indices = mark->config.indices();
    unpack(*layout, key, indices);
    standing.ahead += indices < mark->config.indices() ? 1 : 0;
  }

  void absorb(Tallies other) {
    standing = {standing.results + other.standing.results, standing.ahead + other.standing.ahead,
                standing.tied + other.standing.tied};
    top.absorb(std::move(other.top));
    best.add(other.best);
    valid += other.valid;
    for (std::size_t i = 0; i < limit_count; ++i) cannot_launch[i] += other.cannot_launch[i];
    TallyAlgebra<Key>::add(faulty, other.faulty);
  }
};

template <class Key>
Tallies<Key> score_all(const Job& job, const std::vector<Visits>& groups, const KeyLayout& layout,
                       Monitor& monitor, Tallies<Key> total) {
  using Algebra = TallyAlgebra<Key>;
  typename Walk<Algebra>::Stored stored;
  std::vector<Chain> chains;
  for (const Visits& visits : groups) {
    Chain& chain = chains.emplace_back(visits.chain);
    if (groups.size() > 1) tabulate<Algebra>(job.graph(), chain, layout, monitor, stored);
    if (chain[0].variable->rows == 0) return total;
  }
  order_for_hoisting(job, chains);
  Chain whole;
  for (const Chain& chain : chains) whole.insert(whole.end(), chain.begin(), chain.end());

  const NodeId outcome = job.outcome.node;
  const expr::SimdKernels& kernels = expr::simd_kernels();
  const bool all_single = std::ranges::all_of(groups, [&](const Visits& visits) {
    return (visits.group.parameter_set() & ~job.read).none();
  });
  const Walk<Algebra> walk(job.graph(), whole, layout, monitor, {&outcome, 1}, std::move(stored));
  if (!monitor.parallel()) {
    // TBB loads its allocator on first use, which takes longer than a small ranking does.
    walk.run(Order::any, [&](auto& rows) { total.add(kernels, rows, all_single); });
    return total;
  }
  tbb::enumerable_thread_specific<Tallies<Key>> by_thread(total);
  walk.run(Order::any, [&](auto& rows) { by_thread.local().add(kernels, rows, all_single); });
  for (Tallies<Key>& part : by_thread) total.absorb(std::move(part));
  return total;
}

// The rows that a full scan of a group scores. The pass rates that a chain is arranged by take no
// account of each other, nor of folds that are empty, so they can make far too many.
template <class Key>
double rows_of(Job& job, const Chain& chain, const KeyLayout& layout) {
  constexpr std::size_t most_listed = 1 << 17;
  const double candidates = estimate_candidates(compile(job.graph(), chain));
  const double estimate = std::min(effort(chain).rows, candidates);
  if (candidates > cheap_candidates) return estimate;
  const auto rows =
      collect<TallyAlgebra<Key>>(job.graph(), chain, layout, job.monitor, most_listed);
  return rows ? static_cast<double>(rows->size()) : estimate;
}

// Scores only the rows that may be among the best. Nothing if the space is so small, or the bounds
// so loose, that scoring all is the better way.
template <class Key>
std::optional<Tallies<Key>> score_best(Job& job, const std::vector<Visits>& groups,
                                       const KeyLayout& layout, Tallies<Key> total,
                                       std::size_t top) {
  constexpr double least_rows_for_a_result = 1024;
  double rows = 1;
  for (const Visits& visits : groups) rows *= effort(visits.chain).rows;
  const double least_rows =
      std::max(job.least_rows_to_skip, least_rows_for_a_result * static_cast<double>(top));
  if (rows < least_rows || !expr::can_enclose(job.graph())) return std::nullopt;
  // That estimate is free, and spares small spaces the better one.
  rows = 1;
  for (const Visits& visits : groups) rows *= rows_of<Key>(job, visits.chain, layout);
  if (rows < least_rows) return std::nullopt;
  Group whole;
  for (const Visits& visits : groups) {
    std::ranges::copy(visits.group.variables, std::back_inserter(whole.variables));
    std::ranges::copy(visits.group.constraints, std::back_inserter(whole.constraints));
  }
  // These passes are too short to have any progress of their own.
  const RunOptions short_passes{.threads = job.monitor.parallel() ? 0 : 1,
                                .time_limit_s = HUGE_VAL};
  Monitor monitor(short_passes);
  const auto score = [&](VariablePtr table) {
    const Group group = with_table(whole, std::move(table));
    const Chain chain = arrange(job.graph(), group, job.read, {&job.outcome.node, 1});
    total.absorb(score_all<Key>(
        job, {{group, chain}}, layout, monitor,
        {total.top.without_entries(), &layout, nullptr, UINT64_MAX, total.last_step}));
    total.top.cut_back();
    return total.top.threshold();
  };
  if (!score_contenders(job, whole, rows, score)) return std::nullopt;
  return total;
}

// After a scan that has skipped some. Those that would take a full pass are left at upper bounds.
void count_what_is_cheap(Job& job, const std::vector<Group>& scored, const Count& multiplier,
                         std::size_t top, const PickList& picks, Counts& counts) {
  counts = {.cartesian = counts.cartesian,
            .valid = counts.cartesian,
            .knows_valid = is_cheap_to_count(job, scored),
            .knows_launchable = false};
  if (counts.knows_valid) counts.valid = count_of(job.graph(), scored, job.monitor) * multiplier;
  // If the results are too few to fill the top, they are all that can launch.
  if (picks.size == top) {
    counts.launchable = counts.valid;
  } else {
    for (const Pick& pick : picks.all()) counts.launchable = counts.launchable + pick.variants;
  }
}

}  // namespace

Scan scan(Job& job, std::size_t top, const std::optional<Pick>& mark, std::uint64_t most_results) {
  PickList picks;
  Scan result = scan_into(picks, job, top, mark, most_results);
  result.picks = picks.all();
  return result;
}

Scan scan_into(PickList& picks, Job& job, std::size_t top, const std::optional<Pick>& mark,
               std::uint64_t most_results) {
  std::vector<Group> scored;
  std::vector<Group> unread;
  for (const Group& group : job.network.groups) {
    ((group.parameter_set() & job.read).any() ? scored : unread).push_back(group);
  }
  Scan result{.counts = {.cartesian = job.network.cartesian}};
  std::vector<std::uint32_t> indices(job.network.axes->size());
  const Count multiplier = tally(job.graph(), unread, job.monitor, indices);
  if (multiplier == 0 || std::ranges::count(scored, 0, &Group::cartesian) > 0) return result;

  const KeyLayout layout(scored);
  with_key_type(layout, [&]<class Key>(const Key&) {
    std::vector<Visits> visits;
    for (const Group& group : scored) visits.push_back(visits_of<Key>(job, group, layout));
    const Tallies<Key> none{Top<Key>(top), &layout, mark ? &*mark : nullptr, most_results,
                            job.outcome.last_step};
    const bool may_skip = !mark && most_results == UINT64_MAX;
    std::optional<Tallies<Key>> best =
        may_skip ? score_best(job, visits, layout, none, top) : std::nullopt;
    Tallies<Key> total =
        best ? std::move(*best) : score_all<Key>(job, visits, layout, job.monitor, none);
    result.standing = total.standing;
    result.tied_for_first = total.best.count;
    const auto config_of = [&](const Key& key) {
      unpack(layout, key, indices);
      return Config(job.network.axes, indices);
    };
    if (total.faulty.count != 0) job.scorer.fail_on(config_of(total.faulty.first));
    result.counts.launchable = result.counts.valid = to_count(total.valid) * multiplier;
    for (std::size_t i = 0; i < limit_count; ++i) {
      result.counts.cannot_launch[i] = to_count(total.cannot_launch[i]) * multiplier;
      result.counts.launchable = result.counts.launchable - result.counts.cannot_launch[i];
    }
    picks = pick_list(job, std::move(total.top).sorted(), layout, indices, multiplier);
    if (best) count_what_is_cheap(job, scored, multiplier, top, picks, result.counts);
  });
  return result;
}

}  // namespace tune::ranking
