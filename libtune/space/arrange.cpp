#include <libtune/space/arrange.hpp>

#include <libtune/space/detail/cuts.hpp>

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <cmath>
#include <tuple>

namespace tune::space {
namespace {

// Costs are per candidate, in units of one vector operation over a column.
constexpr double binding_cost = 4;
constexpr double constraint_cost = 4;
constexpr double survivor_cost = 10;

struct MembersHash {
  std::size_t operator()(const std::bitset<64>& members) const { return members.to_ullong(); }
  std::size_t operator()(const ParameterSet& members) const {
    return std::hash<ParameterSet>()(members);
  }
};

// `Members` is a set of the group's variables, by their positions in it.
template <class Members>
class Arranger {
 public:
  Arranger(const Graph& graph, const Group& group, const ParameterSet& visited,
           std::span<const NodeId> outputs, bool tries_early_tests)
      : group_(group),
        tries_early_tests_(tries_early_tests),
        neighbours_(group.variables.size()),
        constraints_of_(group.variables.size()),
        // Planning may take about a tenth of the time of the plainest search.
        state_budget_(static_cast<std::size_t>(std::min(group.cartesian() / 20'000, 300.0))) {
    for (const VariablePtr& variable : group.variables) {
      parameters_.push_back(variable->parameter_set());
      log_rows_.push_back(std::log(static_cast<double>(variable->rows)));
    }
    visited_ = members_of(visited);
    for (const Constraint& constraint : group.constraints) {
      const Members scope = members_of(graph[constraint.node].reads);
      scopes_.push_back(scope);
      log_passes_.push_back(std::log(constraint.pass));
      for_each_member(scope, [&](std::size_t v) {
        neighbours_[v] |= scope;
        constraints_of_[v].push_back(scopes_.size() - 1);
      });
    }
    for (const NodeId id : graph.closure(outputs)) {
      const Members scope = members_of(graph[id].reads);
      if (scope.count() > 1) operations_[scope] += cost_of(graph[id]);
    }
  }

  Chain chain() {
    Members rest;
    for (std::size_t v = 0; v < group_.variables.size(); ++v) rest.set(v);
    Level root;
    for (std::size_t c = 0; c < scopes_.size(); ++c) {
      if (scopes_[c].none()) root.constraints.push_back(group_.constraints[c]);
    }
    attach_folds(root, rest);
    Chain levels;
    if (!root.constraints.empty() || !root.folds.empty()) levels.push_back(std::move(root));
    while (rest.any()) levels.push_back(build(rest));
    return levels;
  }

 private:
  template <class T>
  using Few = boost::container::small_vector<T, 16>;
  template <class T>
  using ByMembers = boost::unordered_flat_map<Members, T, MembersHash>;

  struct Choice {
    double cost = 0;
    std::size_t first = 0;
  };

  Members members_of(const ParameterSet& parameters) const {
    Members members;
    for (std::size_t v = 0; v < group_.variables.size(); ++v) {
      if ((parameters_[v] & parameters).any()) members.set(v);
    }
    return members;
  }

  double rows(std::size_t v) const { return static_cast<double>(group_.variables[v]->rows); }

  template <class Visit>
  void for_each_component(Members rest, Visit visit) const {
    while (rest.any()) {
      Members component;
      for (Members fresh = Members().set(rest._Find_first()); fresh.any();) {
        component |= fresh;
        Members reached;
        for_each_member(fresh, [&](std::size_t v) { reached |= neighbours_[v]; });
        fresh = reached & rest & ~component;
      }
      rest &= ~component;
      visit(component);
    }
  }

  // Variables that may go first, most promising first: those that cut the rest into much smaller
  // independent parts, then those with few values and selective constraints close to deciding.
  Few<std::size_t> candidates(const Members& rest) const {
    const Members visited = rest & visited_;
    const std::size_t size = rest.count();
    const Cuts cuts(std::span<const Members>(neighbours_), rest);
    Few<std::tuple<std::size_t, double, std::size_t>> keyed;
    for_each_member(visited.any() ? visited : rest, [&](std::size_t v) {
      const std::size_t largest = cuts.largest_part_without(v);
      double growth = log_rows_[v];
      for (const std::size_t c : constraints_of_[v]) {
        growth += log_passes_[c] / static_cast<double>((scopes_[c] & rest).count());
      }
      keyed.emplace_back(3 * largest <= 2 * (size - 1) ? largest : size, growth, v);
    });
    std::ranges::sort(keyed);
    Few<std::size_t> order;
    for (const auto& entry : keyed) order.push_back(std::get<2>(entry));
    return order;
  }

  bool decides_a_constraint(Members rest, std::size_t v) const {
    rest.reset(v);
    return std::ranges::any_of(constraints_of_[v],
                               [&](std::size_t c) { return (scopes_[c] & rest).none(); });
  }

  double cost_with_first(Members rest, std::size_t v) {
    rest.reset(v);
    double test = binding_cost;
    double pass = 1;
    double below = survivor_cost;
    for (const std::size_t c : constraints_of_[v]) {
      if ((scopes_[c] & rest).any()) continue;
      test += constraint_cost;
      pass *= group_.constraints[c].pass;
    }
    for (const auto& [scope, count] : operations_) {
      if (scope[v] && (scope & rest).none()) below += count;
    }
    for (const Members& fold : take_folds(rest)) below += choose(fold).cost;
    if (rest.any()) below += choose(rest).cost;
    return std::min(rows(v) * (test + pass * below), 1e290);
  }

  Choice choose(const Members& rest) {
    if (const auto known = choices_.find(rest); known != choices_.end()) return known->second;
    constexpr std::size_t widest_choice = 3;
    Few<std::size_t> order = candidates(rest);
    // A long list comes late in that order, where its constraints are tested over and over.
    const auto decides = [&](std::size_t v) { return decides_a_constraint(rest, v); };
    if (tries_early_tests_ && order.size() > widest_choice) {
      const auto last_tried = order.begin() + widest_choice - 1;
      const auto deciding = std::ranges::find_if(order, decides);
      if (deciding > last_tried && deciding != order.end()) std::iter_swap(last_tried, deciding);
    }
    Choice best{cost_with_first(rest, order[0]), order[0]};
    for (std::size_t i = 1; i < std::min(order.size(), widest_choice); ++i) {
      if (choices_.size() >= state_budget_) break;
      const double cost = cost_with_first(rest, order[i]);
      if (cost < best.cost) best = {cost, order[i]};
    }
    return choices_[rest] = best;
  }

  // Removes the components that have no visited variable.
  Few<Members> take_folds(Members& rest) const {
    Few<Members> folds;
    for_each_component(rest, [&](const Members& component) {
      if ((component & visited_).any()) return;
      folds.push_back(component);
      rest &= ~component;
    });
    return folds;
  }

  void attach_folds(Level& level, Members& rest) {
    Few<Members> folds = take_folds(rest);
    // Unfolded, the cheap ones go innermost, where they run once for each row of the others.
    std::ranges::stable_sort(folds, std::greater{},
                             [&](const Members& m) { return choose(m).cost; });
    for (Members& fold : folds) level.folds.push_back(build(fold));
  }

  // The first level of `rest`, which is left holding what the chain has still to bind.
  Level build(Members& rest) {
    const std::size_t v = choose(rest).first;
    rest.reset(v);
    Level level{group_.variables[v]};
    for (const std::size_t c : constraints_of_[v]) {
      if ((scopes_[c] & rest).none()) level.constraints.push_back(group_.constraints[c]);
    }
    attach_folds(level, rest);
    return level;
  }

  const Group& group_;
  bool tries_early_tests_;
  std::vector<ParameterSet> parameters_;
  std::vector<double> log_rows_;
  std::vector<double> log_passes_;
  Members visited_;
  std::vector<Members> neighbours_;
  std::vector<Few<std::size_t>> constraints_of_;
  std::vector<Members> scopes_;
  ByMembers<double> operations_;
  std::size_t state_budget_;
  ByMembers<Choice> choices_;
};

void unfold(const Level& level, Chain& chain) {
  if (!level.variable->parameters.empty() || !level.constraints.empty()) {
    chain.push_back({level.variable, level.constraints});
  }
  for (const Level& fold : level.folds) unfold(fold, chain);
}

Chain arranged(const Graph& graph, const Group& group, const ParameterSet& visited,
               std::span<const NodeId> outputs, bool tries_early_tests) {
  // Sets of one word are several times as fast.
  if (group.variables.size() <= 64)
    return Arranger<std::bitset<64>>(graph, group, visited, outputs, tries_early_tests).chain();
  return Arranger<ParameterSet>(graph, group, visited, outputs, tries_early_tests).chain();
}

}  // namespace

Chain arrange(const Graph& graph, const Group& group, const ParameterSet& visited,
              std::span<const NodeId> outputs) {
  return arranged(graph, group, visited, outputs, true);
}

Chain arrange_for_listing(const Graph& graph, const Group& group) {
  return arranged(graph, group, {}, {}, false);
}

Chain unfolded(const Chain& chain) {
  Chain flat;
  for (const Level& level : chain) unfold(level, flat);
  return flat;
}

Effort effort(std::span<const Level> chain) {
  Effort total;
  for (const Level& level : chain) {
    total.rows = std::min(total.rows * static_cast<double>(level.variable->rows), 1e140);
    total.tested += total.rows;
    for (const Constraint& constraint : level.constraints) total.rows *= constraint.pass;
    for (const Level& fold : level.folds) {
      total.tested = std::min(total.tested + total.rows * effort({&fold, 1}).tested, 1e140);
    }
  }
  return total;
}

}  // namespace tune::space
