#include <libtune/space/network.hpp>

#include <libtune/base/text.hpp>
#include <libtune/space/detail/simplify.hpp>
#include <libtune/space/tally.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tune::space {
namespace {

using ValueIndex = boost::unordered_flat_map<Value, std::uint32_t, std::hash<Value>>;

std::uint32_t index_of(const Value& value, Axis& axis, ValueIndex& known) {
  const auto [entry, added] =
      known.try_emplace(value, static_cast<std::uint32_t>(axis.values.size()));
  if (added) axis.values.push_back(value);
  return entry->second;
}

// A spreadsheet saves 32 as 32.0, and True as 1 or TRUE; each still means the listed value.
Value as_listed(const Value& value, const ValueIndex& listed, const Value& last_listed) {
  const std::optional<double> number = to_number(value);
  if (listed.contains(value) || !number) return value;
  if (std::abs(*number) <= expr::exact_integer_limit && std::floor(*number) == *number) {
    const Value integer = static_cast<std::int64_t>(*number);
    if (listed.contains(integer) || std::holds_alternative<std::int64_t>(last_listed))
      return integer;
  }
  if ((*number == 0 || *number == 1) && listed.contains(*number == 1)) return *number == 1;
  if (listed.contains(*number)) return *number;
  return listed.contains(to_string(value)) ? to_string(value) : value;
}

void drop_repeated_rows(Variable& table) {
  std::vector<std::size_t> order(table.rows);
  std::iota(order.begin(), order.end(), 0);
  const auto before = [&](std::size_t a, std::size_t b) {
    for (const auto& column : table.indices) {
      if (column[a] != column[b]) return column[a] < column[b];
    }
    return false;
  };
  std::ranges::stable_sort(order, before);
  std::vector<bool> keep(table.rows, true);
  for (std::size_t i = 1; i < order.size(); ++i) keep[order[i]] = before(order[i - 1], order[i]);
  table = *filtered(table, keep);
}

void check_sizes(const SpaceDescription& description) {
  if (description.parameters.size() > limits::parameters) {
    throw Error(description.parameters[limits::parameters].position,
                fmt::format("the space is past the limit of {} parameters", limits::parameters));
  }
  if (description.constraints.size() > limits::constraints) {
    throw Error(description.constraints[limits::constraints].position,
                fmt::format("the space is past the limit of {} constraints", limits::constraints));
  }
  const Rows& only = description.only;
  for (std::size_t c = 0; c < only.names.size(); ++c) {
    if (std::ranges::count(description.parameters, only.names[c], &Parameter::name) != 1 ||
        std::ranges::count(only.names, only.names[c]) != 1) {
      throw Error("the given rows must name " + quote(only.names[c]) +
                  " once, and it must be a parameter");
    }
    if (only.columns.size() != only.names.size() || only.columns[c].empty() ||
        only.columns[c].size() != only.columns[0].size()) {
      throw Error(
          "the given rows must have a column for each name, all of one length and not empty");
    }
  }
}

// Works out the value lists, and returns a variable for each that has a choice in it.
std::vector<VariablePtr> bind_parameters(const SpaceDescription& description, Network& network) {
  auto axes = std::make_shared<Axes>();
  axes->reserve(description.parameters.size());
  Variable table{description.only.columns.empty() ? 1 : description.only.columns[0].size()};
  std::vector<VariablePtr> variables;
  for (const Parameter& parameter : description.parameters) {
    const auto* expression = std::get_if<Expression>(&parameter.values);
    const std::size_t number = axes->size();
    Axis& axis = axes->emplace_back(Axis{parameter.name});
    const std::vector<Value> written = expression != nullptr
                                           ? network.scope.evaluate_list(*expression)
                                           : std::get<std::vector<Value>>(parameter.values);
    ValueIndex known(written.size());
    axis.values.reserve(written.size());
    for (const Value& value : written) index_of(value, axis, known);
    if (known.empty())
      throw Error(parameter.position, "the parameter " + quote(axis.name) + " has no values");
    const auto& names = description.only.names;
    if (const auto column = std::ranges::find(names, parameter.name); column != names.end()) {
      table.parameters.push_back(number);
      auto& indices = table.indices.emplace_back();
      const ValueIndex listed = known;
      for (const Value& value :
           description.only.columns[static_cast<std::size_t>(column - names.begin())]) {
        indices.push_back(index_of(as_listed(value, listed, written.back()), axis, known));
      }
    } else if (axis.values.size() > 1) {
      Variable variable{
          axis.values.size(), {number}, {std::vector<std::uint32_t>(axis.values.size())}};
      std::iota(variable.indices[0].begin(), variable.indices[0].end(), 0);
      variables.push_back(std::make_shared<const Variable>(std::move(variable)));
    }
  }
  if (!table.parameters.empty()) {
    drop_repeated_rows(table);
    network.given = table.parameter_set();
    variables.insert(variables.begin(), std::make_shared<const Variable>(std::move(table)));
  }
  for (std::size_t p = 0; p < axes->size(); ++p) {
    network.scope.bind((*axes)[p].name,
                       network.scope.graph().parameter(p, {axes, &(*axes)[p].values}));
  }
  network.axes = std::move(axes);
  return variables;
}

// Where failures are common, a sample finds one long before they could all be counted.
bool find_in_sample(const Graph& graph, const Group& group, std::span<std::uint32_t> found) {
  const Sample sample = sample_of(graph, group);
  for (std::size_t row = 0; row < sample.rows.rows; ++row) {
    if (std::ranges::any_of(sample.verdicts, [&](const auto& v) { return v[row] == 0; })) continue;
    for (const auto& [parameter, indices] : sample.rows.columns()) found[parameter] = indices[row];
    return true;
  }
  return false;
}

// A failure rejects nothing, so it is an error exactly if some valid configuration has it. Looking
// for that once, here, leaves every later pass with two truth values.
void check_failure(Network& network, const Group& whole, const Expression& source, NodeId part,
                   Monitor& monitor) {
  Graph& graph = network.scope.graph();
  const Constraint failing{graph.apply(expr::Op::failed, part)};
  std::vector<std::uint32_t> first(network.axes->size());
  constexpr double quick_size = 1 << 20;
  const Group alone = scope_of(graph, whole, failing);
  if (alone.cartesian() <= quick_size && tally(graph, alone, monitor, first) == 0) return;
  Group all = whole;
  all.constraints.push_back(failing);
  const bool sampled = all.cartesian() > quick_size && find_in_sample(graph, all, first);
  if (!sampled && tally(graph, simplify(graph, std::move(all), monitor), monitor, first) == 0)
    return;
  fail_on(source, describe(graph.evaluate(part, first).failure), Config(network.axes, first));
}

}  // namespace

void fail_on(const Expression& source, const std::string& cause, const Config& config) {
  fail(source, "it " + cause + (config.size() > 0 ? " for " + printable(to_string(config)) : ""));
}

Network build_network(const SpaceDescription& description, NamedValues facts, Monitor& monitor,
                      std::span<const OpenValue> open) {
  check_sizes(description);
  Network network;
  network.scope.define_facts(std::move(facts));
  for (const auto& [name, value] : description.problem) network.scope.define(name, value);
  for (std::size_t i = 0; i < open.size(); ++i) {
    network.scope.bind(open[i].name,
                       network.scope.graph().index(description.parameters.size() + i,
                                                   static_cast<std::size_t>(open[i].most),
                                                   static_cast<std::size_t>(open[i].least)));
  }
  for (const Parameter& parameter : description.parameters)
    network.scope.declare(parameter.name, parameter.position);
  for (const NamedExpression& derived : description.derived) network.scope.define(derived);

  Group whole{bind_parameters(description, network)};
  network.first_unconstrained.resize(network.axes->size());
  for (const VariablePtr& variable : whole.variables) {
    network.cartesian = network.cartesian * variable->rows;
    for (const auto& [parameter, indices] : variable->columns())
      network.first_unconstrained[parameter] = indices[0];
  }
  Graph& graph = network.scope.graph();
  std::vector<std::pair<const Expression*, NodeId>> fallible;
  for (const Expression& constraint : description.constraints) {
    network.conditions.emplace_back(constraint, network.scope.compile(constraint));
    for (const NodeId part : conjuncts(graph, network.conditions.back().second)) {
      whole.constraints.push_back({part});
      if (graph[part].range.may_fail) fallible.emplace_back(&constraint, part);
    }
  }
  for (const auto& [source, part] : fallible) check_failure(network, whole, *source, part, monitor);
  network.groups = simplify(graph, std::move(whole), monitor);
  return network;
}

}  // namespace tune::space
