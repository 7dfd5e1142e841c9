#include <libtune/space/group.hpp>

#include <algorithm>
#include <random>
#include <utility>

namespace tune::space {

ParameterSet Variable::parameter_set() const {
  ParameterSet set;
  for (const std::size_t parameter : parameters) set.set(parameter);
  return set;
}

std::vector<expr::IndexColumn> Variable::columns() const {
  std::vector<expr::IndexColumn> result;
  result.reserve(parameters.size());
  for (std::size_t i = 0; i < parameters.size(); ++i) result.push_back({parameters[i], indices[i]});
  return result;
}

VariablePtr filtered(const Variable& variable, const std::vector<bool>& keep) {
  Variable result{static_cast<std::size_t>(std::ranges::count(keep, true)), variable.parameters};
  for (const auto& column : variable.indices) {
    auto& kept = result.indices.emplace_back();
    for (std::size_t row = 0; row < variable.rows; ++row) {
      if (keep[row]) kept.push_back(column[row]);
    }
  }
  return std::make_shared<const Variable>(std::move(result));
}

ParameterSet Group::parameter_set() const {
  ParameterSet set;
  for (const VariablePtr& variable : variables) set |= variable->parameter_set();
  return set;
}

double Group::cartesian() const {
  double product = 1;
  for (const VariablePtr& variable : variables) {
    product = std::min(product * static_cast<double>(variable->rows), 1e290);
  }
  return product;
}

Group scope_of(const Graph& graph, const Group& group, const Constraint& constraint) {
  Group scope{.constraints = {constraint}};
  for (const VariablePtr& variable : group.variables) {
    if ((variable->parameter_set() & graph[constraint.node].reads).any()) {
      scope.variables.push_back(variable);
    }
  }
  return scope;
}

Group with_table(Group group, VariablePtr table) {
  const ParameterSet replaced = table->parameter_set();
  std::erase_if(group.variables,
                [&](const VariablePtr& v) { return (v->parameter_set() & replaced).any(); });
  group.variables.insert(group.variables.begin(), std::move(table));
  return group;
}

std::vector<Group> split(const Graph& graph, const Group& whole) {
  std::vector<ParameterSet> parts;
  parts.reserve(whole.variables.size());
  for (const VariablePtr& variable : whole.variables) parts.push_back(variable->parameter_set());
  for (const Constraint& constraint : whole.constraints) {
    ParameterSet* first = nullptr;
    for (ParameterSet& part : parts) {
      if ((part & graph[constraint.node].reads).none()) continue;
      if (first == nullptr) {
        first = &part;
      } else {
        *first |= std::exchange(part, {});
      }
    }
  }
  std::erase(parts, ParameterSet());
  // The last group takes whatever involves no parameter, such as a constraint that is always false.
  std::vector<Group> groups(parts.size() + 1);
  const auto group_of = [&](const ParameterSet& set) -> Group& {
    const auto part = std::ranges::find_if(parts, [&](const auto& p) { return (p & set).any(); });
    return groups[static_cast<std::size_t>(part - parts.begin())];
  };
  for (const VariablePtr& variable : whole.variables) {
    group_of(variable->parameter_set()).variables.push_back(variable);
  }
  for (const Constraint& constraint : whole.constraints) {
    group_of(graph[constraint.node].reads).constraints.push_back(constraint);
  }
  if (groups.back().constraints.empty()) groups.pop_back();
  return groups;
}

Sample sample_of(const Graph& graph, const Group& group) {
  // Plans must be the same on every run, so the draws are too, and need to be made only once.
  thread_local std::minstd_rand random;
  thread_local std::vector<std::uint32_t> draws;
  while (draws.size() < group.variables.size() * expr::batch_rows)
    draws.push_back(static_cast<std::uint32_t>(random()));
  const std::uint32_t* draw = draws.data();
  Variable rows{expr::batch_rows};
  for (const VariablePtr& variable : group.variables) {
    for (std::size_t p = 0; p < variable->parameters.size(); ++p) {
      rows.parameters.push_back(variable->parameters[p]);
      std::vector<std::uint32_t>& column = rows.indices.emplace_back(rows.rows);
      for (std::size_t i = 0; i < column.size(); ++i)
        column[i] = variable->indices[p][(draw[i] * variable->rows) >> 31];
    }
    draw += rows.rows;
  }
  std::vector<NodeId> nodes;
  for (const Constraint& constraint : group.constraints) nodes.push_back(constraint.node);
  auto verdicts = expr::evaluate_columns(graph, nodes, rows.columns(), rows.rows);
  return {std::move(rows), std::move(verdicts)};
}

void estimate_pass_rates(const Graph& graph, Group& group) {
  constexpr double samples = expr::batch_rows;
  // Any order gets through a group this small sooner than it could be sampled.
  if (group.constraints.empty() || group.cartesian() < 16 * samples) return;
  const Sample sample = sample_of(graph, group);
  for (std::size_t i = 0; i < group.constraints.size(); ++i) {
    const auto rejected = static_cast<double>(std::ranges::count(sample.verdicts[i], 0.0));
    group.constraints[i].pass = (samples - rejected + 0.5) / (samples + 0.5);
  }
}

}  // namespace tune::space
