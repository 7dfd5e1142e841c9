#include <libtune/space/step.hpp>

#include <algorithm>
#include <numeric>

namespace tune::space {
namespace {

std::size_t place_in(std::vector<NodeId>& list, NodeId id) {
  const auto position = static_cast<std::size_t>(std::ranges::find(list, id) - list.begin());
  if (position == list.size()) list.push_back(id);
  return position;
}

template <class T>
void repeat_until(std::vector<T>& column, std::size_t size, T increase = 0) {
  const std::size_t period = column.size();
  column.resize(size);
  for (std::size_t i = period; i < size; ++i) column[i] = column[i - period] + increase;
}

// The parameters that the constraints of a fold read, and those that it binds.
struct FoldParameters {
  ParameterSet read;
  ParameterSet bound;
};

// What is known of the loops around a level.
struct Outside {
  /// The most rows that a batch of the step above can have.
  std::size_t batch_rows = 1;
  /// The estimated rows of all its batches.
  double all_rows = 1;
};

class Compiler {
 public:
  Compiler(const Graph& graph, std::span<const NodeId> outputs, Folds folds)
      : graph_(graph), outputs_(outputs), folds_(folds) {}

  // `imports` collects the nodes that the step above must have as columns.
  Step compile(const Level& level, std::span<const Level> below, bool on_chain, Outside outside,
               std::vector<NodeId>& imports) {
    Step step;
    step.number = step_count++;
    step.variable = level.variable;
    std::vector<NodeId> tests;
    double pass = 1;
    FoldParameters parameters{.read = {}, .bound = level.variable->parameter_set()};
    for (const Constraint& constraint : level.constraints) {
      tests.push_back(constraint.node);
      pass *= constraint.pass;
      parameters.read |= graph_[constraint.node].reads;
    }
    const std::size_t candidates = outside.batch_rows * level.variable->rows;
    const Outside inside{
        std::min(candidates, expr::batch_rows),
        std::min(outside.all_rows * static_cast<double>(level.variable->rows) * pass, 1e140)};
    parameters_.push_back(parameters);

    std::vector<NodeId> wanted;
    if (on_chain && below.empty()) wanted.assign(outputs_.begin(), outputs_.end());
    double cost_below = 0;
    const auto add_cost = [&](const Step& child) {
      cost_below += child.context.empty() ? cost_per_parent(child) : look_up_cost;
    };
    const bool may_weigh =
        folds_ == Folds::may_become_weights && !on_chain && outside.all_rows * pass >= least_uses;
    Level weights{level.variable};
    for (const Level& fold : level.folds) {
      if (may_weigh && reads_only(fold, level.variable->parameter_set())) {
        weights.folds.push_back(fold);
        continue;
      }
      Step& child = step.folds.emplace_back(compile(fold, {}, false, inside, wanted));
      choose_context(child, inside.all_rows, wanted);
      add_cost(child);
      parameters_[step.number].read |= parameters_[child.number].read;
      parameters_[step.number].bound |= parameters_[child.number].bound;
    }
    if (!weights.folds.empty()) {
      std::vector<NodeId> none;
      step.weights = std::make_unique<Step>(compile(weights, {}, false, {}, none));
    }
    if (!below.empty()) {
      step.next = std::make_unique<Step>(compile(below[0], below.subspan(1), true, inside, wanted));
      add_cost(*step.next);
    }

    std::vector<NodeId> tabled;
    step.probe = stage(*level.variable, tests, tabled, imports);
    step.body = stage(*level.variable, wanted, tabled, imports);
    if (!on_chain && tests.size() == 1 && outside.all_rows >= many_rows)
      step.comparison = comparison(*level.variable, tests[0], wanted, tabled, imports);
    step.survivor_cost = cost_of(step.body) + cost_below;
    step.cost = std::min(cost_of(step.probe) + pass * step.survivor_cost, 1e290);
    fill_table(step, tabled, std::min(candidates, level.variable->rows + expr::batch_rows));
    return step;
  }

  std::size_t step_count = 0;

 private:
  // In vector operations for one row, as a step's cost is.
  static constexpr double look_up_cost = 16;
  static constexpr double lone_sum_cost = 8000;
  // Of a sum that is kept.
  static constexpr double least_uses = 4;
  // Fewer do not repay compiling a constraint twice.
  static constexpr double many_rows = 4 * expr::batch_rows;

  static double cost_per_parent(const Step& step) {
    return step.cost * static_cast<double>(step.variable->rows);
  }

  bool reads_only(const Level& level, ParameterSet bound) const {
    bound |= level.variable->parameter_set();
    const auto is_inside = [&](const Constraint& each) {
      return (graph_[each.node].reads & ~bound).none();
    };
    return std::ranges::all_of(level.constraints, is_inside) &&
           std::ranges::all_of(level.folds,
                               [&](const Level& fold) { return reads_only(fold, bound); });
  }

  // Whether a node comes from a step's table or from the step above, and is not worked out in it.
  bool is_input(NodeId id, const ParameterSet& own) const {
    const expr::Node& node = graph_[id];
    return expr::is_carriable(node) && ((node.reads & ~own).none() || (node.reads & own).none());
  }

  NodeId index_node(std::size_t parameter) {
    if (index_nodes_.empty()) {
      index_nodes_.resize(ParameterSet().size());
      for (NodeId id = 0; id < graph_.size(); ++id) {
        if (graph_[id].op == expr::Op::index) index_nodes_[graph_[id].payload] = id;
      }
    }
    return index_nodes_[parameter];
  }

  // The sum for a new context is worked out alone, which costs far more than in a batch.
  void choose_context(Step& fold, double parents, std::vector<NodeId>& imports) {
    constexpr double most_contexts = 1 << 14;
    const ParameterSet outer = parameters_[fold.number].read & ~parameters_[fold.number].bound;
    const double saving = parents * (cost_per_parent(fold) - look_up_cost);
    if (outer.none() || parents < least_uses || saving < lone_sum_cost) return;
    const auto values_of = [&](std::size_t p) { return graph_[index_node(p)].range.high + 1; };
    double contexts = 1;
    for_each_member(outer, [&](std::size_t p) { contexts *= values_of(p); });
    if (contexts > std::min(most_contexts, parents / least_uses) ||
        saving < contexts * lone_sum_cost)
      return;
    fold.context_count = static_cast<std::size_t>(contexts);
    for_each_member(outer, [&](std::size_t p) {
      fold.context.push_back(
          {place_in(imports, index_node(p)), static_cast<std::size_t>(values_of(p))});
    });
  }

  // If `product` is one, with a factor from the step's table, it becomes the other factor.
  std::optional<NodeId> take_own_factor(NodeId& product, const ParameterSet& own) const {
    const expr::Node& node = graph_[product];
    if (node.op != expr::Op::multiply || node.range.may_fail) return std::nullopt;
    for (const std::size_t side : {0, 1}) {
      const expr::Node& factor = graph_[node.operands[side]];
      if (!expr::is_carriable(factor) || (factor.reads & ~own).any() ||
          !graph_[node.operands[1 - side]].range.fits_doubles())
        continue;
      product = node.operands[1 - side];
      return node.operands[side];
    }
    return std::nullopt;
  }

  std::optional<Step::Comparison> comparison(const Variable& variable, NodeId test,
                                             const std::vector<NodeId>& wanted,
                                             std::vector<NodeId>& tabled,
                                             std::vector<NodeId>& imports) const {
    using expr::Op;
    const ParameterSet own = variable.parameter_set();
    const expr::Node& whole = graph_[test];
    // `a or b` is select(a, a, b).
    const bool has_waiver = whole.op == Op::select && whole.operands[0] == whole.operands[1] &&
                            expr::is_carriable(graph_[whole.operands[0]]) &&
                            (graph_[whole.operands[0]].reads & ~own).none();
    const expr::Node& node = has_waiver ? graph_[whole.operands[2]] : whole;
    if (node.op != Op::less && node.op != Op::less_equal && node.op != Op::equal) return {};
    std::vector<NodeId> sides(node.operands.begin(), node.operands.end());
    if (!std::ranges::all_of(sides, [&](NodeId id) { return graph_[id].range.fits_doubles(); }))
      return {};
    const std::optional<NodeId> factor =
        wanted.empty() ? take_own_factor(sides[0], own) : std::nullopt;
    const std::vector<NodeId> on_the_way =
        graph_.closure(sides, [&](NodeId id) { return is_input(id, own); });
    const bool has_body = !has_waiver && std::ranges::all_of(wanted, [&](NodeId id) {
      return is_input(id, own) || std::ranges::binary_search(on_the_way, id);
    });
    if (has_body) sides.insert(sides.end(), wanted.begin(), wanted.end());
    Step::Comparison made{node.op, stage(variable, sides, tabled, imports), {}, {}, has_body};
    if (factor) made.factor = place_in(tabled, *factor);
    if (has_waiver) made.waiver = place_in(tabled, whole.operands[0]);
    return made;
  }

  static double cost_of(const Step::Stage& stage) {
    return static_cast<double>(4 + stage.sources.size() + stage.routine.instruction_count());
  }

  Step::Stage stage(const Variable& variable, const std::vector<NodeId>& outputs,
                    std::vector<NodeId>& tabled, std::vector<NodeId>& imports) const {
    Step::Stage stage;
    if (outputs.empty()) return stage;
    const ParameterSet own = variable.parameter_set();
    const auto is_own = [&](NodeId id) { return (graph_[id].reads & ~own).none(); };
    const auto is_given = [&](NodeId id) { return is_input(id, own); };
    std::vector<NodeId> inputs = graph_.closure(outputs, is_given);
    std::erase_if(inputs, std::not_fn(is_given));
    for (const NodeId input : inputs) {
      stage.sources.push_back({!is_own(input), place_in(is_own(input) ? tabled : imports, input)});
    }
    stage.routine = expr::Routine(graph_, inputs, outputs);
    stage.output_count = outputs.size();
    return stage;
  }

  void fill_table(Step& step, const std::vector<NodeId>& tabled, std::size_t size) const {
    const Variable& variable = *step.variable;
    if (variable.rows == 0) return;
    size = std::max(size, variable.rows) + expr::simd_padding;
    step.parents.resize(variable.rows);
    repeat_until<std::int64_t>(step.parents, size, 1);
    step.rows.resize(variable.rows);
    std::iota(step.rows.begin(), step.rows.end(), 0);
    repeat_until(step.rows, size);
    if (tabled.empty()) return;
    step.table = expr::evaluate_columns(graph_, tabled, variable.columns(), variable.rows);
    for (std::vector<double>& column : step.table) repeat_until(column, size);
  }

  const Graph& graph_;
  std::span<const NodeId> outputs_;
  Folds folds_;
  std::vector<FoldParameters> parameters_;  // by step
  std::vector<NodeId> index_nodes_;         // by parameter
};

}  // namespace

Plan compile(const Graph& graph, const Chain& chain, std::span<const NodeId> outputs, Folds folds) {
  Compiler compiler(graph, outputs, folds);
  std::vector<NodeId> imports;
  Step root = chain.empty()
                  ? compiler.compile({}, {}, true, {}, imports)
                  : compiler.compile(chain[0], std::span(chain).subspan(1), true, {}, imports);
  return {std::move(root), compiler.step_count};
}

}  // namespace tune::space
