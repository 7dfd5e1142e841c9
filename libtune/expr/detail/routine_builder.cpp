#include <libtune/expr/detail/routine_builder.hpp>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace tune::expr {
namespace {

double to_double(const Scalar& scalar) {
  return scalar.failed() ? NAN : to_number(scalar.value).value_or(NAN);
}

Scalar from_double(double element, const ValueRange& range) {
  if (std::isnan(element)) return {.failure = Failure::domain};
  return {range.may_be_real ? Value(element) : static_cast<std::int64_t>(element)};
}

ColumnFunction value_lookup(const std::vector<Value>& values) {
  std::vector<double> table;
  table.reserve(values.size());
  for (const Value& value : values) table.push_back(to_double({value}));
  return [table = std::move(table)](const double* const* in, double* out, std::size_t size) {
    for (std::size_t i = 0; i < size; ++i) out[i] = table[static_cast<std::size_t>(in[0][i])];
  };
}

// Computes the last of `nodes` row by row with Python's semantics. `leaves` arrive as columns.
ColumnFunction exact_evaluation(const Graph& graph, const std::vector<NodeId>& nodes,
                                const std::vector<NodeId>& leaves) {
  struct Step {
    NodeId id = 0;
    std::size_t leaf = 0;
    std::array<std::size_t, 3> operands{};
  };
  const auto position = [](const std::vector<NodeId>& sorted, NodeId id) {
    const auto found = std::ranges::lower_bound(sorted, id);
    return found != sorted.end() && *found == id ? static_cast<std::size_t>(found - sorted.begin())
                                                 : SIZE_MAX;
  };
  std::vector<Step> steps;
  for (const NodeId id : nodes) {
    Step& step = steps.emplace_back(Step{id, position(leaves, id)});
    for (std::size_t i = 0; i < graph[id].operands.size() && step.leaf == SIZE_MAX; ++i) {
      step.operands[i] = position(nodes, graph[id].operands[i]);
    }
  }
  return [&graph, steps = std::move(steps)](const double* const* in, double* out,
                                            std::size_t size) {
    std::vector<Scalar> values(steps.size());
    for (std::size_t row = 0; row < size; ++row) {
      for (std::size_t i = 0; i < steps.size(); ++i) {
        const auto& [id, leaf, at] = steps[i];
        if (leaf != SIZE_MAX) {
          values[i] = from_double(in[leaf][row], graph[id].range);
        } else if (row == 0 || graph[id].op != Op::constant) {
          values[i] = graph.evaluate(graph[id], {&values[at[0]], &values[at[1]], &values[at[2]]});
        }
      }
      out[row] = to_double(values.back());
    }
  };
}

}  // namespace

class RoutineBuilder {
 public:
  RoutineBuilder(Routine& routine, const Graph& graph, std::span<const NodeId> inputs)
      : routine_(routine), graph_(graph), nodes_(graph.size()) {
    for (const NodeId input : inputs) nodes_[input].slot = new_slot();
    routine_.read_whole_.resize(inputs.size());
  }

  void build(std::span<const NodeId> outputs) {
    schedule(outputs);
    for (Task& task : tasks_) join_with_operand(task);
    routine_.instructions_.reserve(tasks_.size());
    for (const Task& task : tasks_ | std::views::reverse) {
      if (nodes_[task.id].uses > 0) emit(task);
    }
    for (const NodeId output : outputs) routine_.outputs_.push_back(slot(output, column_stride));
  }

 private:
  static constexpr std::uint32_t unset = UINT32_MAX;

  // With neither a kernel nor a call, a node's column is its operand's.
  struct Task {
    NodeId id = 0;
    std::uint32_t call = unset;
    // Those of a call are in the call.
    std::array<NodeId, 3> operands{};
    std::uint8_t operand_count = 0;
    Routine::Form form = Routine::Form::opaque;
    Op inner = Op::constant;
    SimdFunction kernel = nullptr;
  };
  struct NodeState {
    std::uint32_t slot = unset;
    std::uint32_t uses = 0;
    std::uint32_t task = unset;
  };
  struct Slot {
    std::uint32_t uses_to_come = 0;
    std::uint32_t temporary = unset;
  };

  [[nodiscard]] std::span<const NodeId> operands_of(const Task& task) const {
    if (task.call == unset) return std::span(task.operands).first(task.operand_count);
    const Operands& operands = routine_.calls_[task.call].operands;
    return {operands.data(), operands.size()};
  }

  // Latest first, counting the uses of each node on the way.
  void schedule(std::span<const NodeId> outputs) {
    // The nodes that are used, and have not been come to.
    std::size_t waiting = 0;
    const auto use = [&](NodeId id) { waiting += nodes_[id].uses++ == 0 ? 1 : 0; };
    std::ranges::for_each(outputs, use);
    for (NodeId id = std::ranges::max(outputs); waiting > 0; --id) {
      if (nodes_[id].uses == 0) continue;
      --waiting;
      if (nodes_[id].slot != unset || graph_[id].op == Op::constant) continue;
      nodes_[id].task = static_cast<std::uint32_t>(tasks_.size());
      std::ranges::for_each(operands_of(tasks_.emplace_back(task_for(id))), use);
    }
  }

  // Until it is emitted, the call's operands are nodes and not slots.
  Task call_for(NodeId id, ColumnFunction function, const Operands& operands) {
    routine_.calls_.push_back({std::move(function), operands});
    return {id, static_cast<std::uint32_t>(routine_.calls_.size() - 1)};
  }

  Task task_for(NodeId id) {
    const Node& node = graph_[id];
    bool all_fit = true;
    bool all_small_whole = true;
    for (const NodeId operand : node.operands) {
      all_fit = all_fit && graph_[operand].range.fits_doubles();
      all_small_whole = all_small_whole && graph_[operand].range.small_whole();
    }
    if (all_fit && node.op == Op::external)
      return call_for(id, std::cref(graph_.function_of(node)), node.operands);
    if (all_fit && node.op == Op::parameter)
      return call_for(id, value_lookup(graph_.values_of(node)), node.operands);
    Task task{.id = id, .kernel = kernels_.operation(node.op, all_small_whole)};
    if (all_fit && (task.kernel != nullptr || node.op == Op::to_float)) {
      for (const NodeId operand : node.operands) task.operands[task.operand_count++] = operand;
      if (task.kernel == kernels_.operation(node.op, true)) task.form = Routine::Form::plain;
      return task;
    }
    const auto is_leaf = [&](NodeId n) { return n != id && is_carriable(graph_[n]); };
    const std::vector<NodeId> nodes = graph_.closure({&id, 1}, is_leaf);
    std::vector<NodeId> leaves;
    std::ranges::copy_if(nodes, std::back_inserter(leaves), is_leaf);
    return call_for(id, exact_evaluation(graph_, nodes, leaves), {leaves.begin(), leaves.end()});
  }

  [[nodiscard]] bool is_choice(const Task& task) const {
    return graph_[task.id].op == Op::minimum || graph_[task.id].op == Op::maximum;
  }

  [[nodiscard]] bool may_be_joined(const Task& task) const {
    if (task.kernel == nullptr || task.operand_count != 2 || nodes_[task.id].uses == 0)
      return false;
    const auto may_fail = [&](std::size_t i) { return graph_[task.operands[i]].range.may_fail; };
    const bool needs_taint = is_choice(task) && (may_fail(0) || may_fail(1));
    return !graph_[task.id].range.may_overflow && !needs_taint;
  }

  // A result that only one operation uses need not go through memory.
  void join_with_operand(Task& outer) {
    if (!may_be_joined(outer)) return;
    // Between 0.0 and -0.0, the order of a choice's operands matters.
    for (std::size_t side = 0; side < (is_choice(outer) ? 1 : 2); ++side) {
      NodeState& operand = nodes_[outer.operands[side]];
      if (operand.task == unset || operand.uses != 1) continue;
      const Task& inner = tasks_[operand.task];
      const SimdFunction kernel = kernels_.joined(graph_[inner.id].op, graph_[outer.id].op);
      if (kernel == nullptr || !may_be_joined(inner)) continue;
      outer.operands = {inner.operands[0], inner.operands[1], outer.operands[1 - side]};
      outer.operand_count = 3;
      outer.kernel = kernel;
      outer.form = Routine::Form::joined;
      outer.inner = graph_[inner.id].op;
      operand.uses = 0;
      return;
    }
  }

  std::uint32_t new_slot() {
    slots_.emplace_back();
    return routine_.slot_count_++;
  }

  // Kernels take a constant as one vector; calls and outputs need it as a whole column.
  std::uint32_t slot(NodeId id, std::size_t constant_rows) {
    const std::uint32_t known = nodes_[id].slot;
    if (graph_[id].op != Op::constant) {
      if (constant_rows != vector_rows && known < routine_.read_whole_.size())
        routine_.read_whole_[known] = true;
      return known;
    }
    if (constant_rows == vector_rows && known != unset) return known;
    const std::uint32_t made = new_slot();
    std::vector<double>& rows = routine_.constant_rows_;
    rows.reserve(8 * vector_rows);
    routine_.constants_.push_back({made, static_cast<std::uint32_t>(rows.size())});
    rows.insert(rows.end(), constant_rows, to_double(graph_.constant_of(graph_[id])));
    nodes_[id].slot = made;
    return made;
  }

  std::uint32_t free_temporary() {
    if (idle_.empty()) {
      idle_.push_back(new_slot());
      slots_.back().temporary = static_cast<std::uint32_t>(routine_.temporaries_.size());
      routine_.temporaries_.push_back(idle_.back());
    }
    const std::uint32_t taken = idle_.back();
    idle_.pop_back();
    return taken;
  }

  void emit_kernel(const Task& task, const Operands& from, std::uint32_t to) {
    const Node& node = graph_[task.id];
    using Form = Routine::Form;
    const auto add = [&](SimdFunction kernel, Form form, std::array<std::uint32_t, 3> operands) {
      routine_.instructions_.push_back({kernel, operands, slots_[to].temporary, 0, form});
    };
    add(task.kernel, task.form,
        {from.front(), from[std::min<std::size_t>(1, from.size() - 1)], from.back()});
    routine_.instructions_.back().op = node.op;
    routine_.instructions_.back().inner = task.inner;
    if (node.range.may_overflow) add(kernels_.finite, Form::finite, {to, to, to});
    // Arithmetic passes NaN on by itself; comparing and choosing do not.
    const bool compares = node.op >= Op::less && node.op <= Op::maximum;
    const std::size_t lossy = compares && from.size() == 2 ? 2 : node.op == Op::select ? 1 : 0;
    for (std::size_t i = 0; i < lossy; ++i) {
      if (graph_[task.operands[i]].range.may_fail)
        add(kernels_.taint, Form::taint, {to, from[i], to});
    }
  }

  void emit(const Task& task) {
    const bool is_call = task.call != unset;
    Operands from;
    for (const NodeId operand : operands_of(task))
      from.push_back(slot(operand, is_call ? column_stride : vector_rows));
    const std::uint32_t to = task.kernel != nullptr || is_call ? free_temporary() : from.front();
    nodes_[task.id].slot = to;
    slots_[to].uses_to_come += nodes_[task.id].uses;
    if (task.kernel != nullptr) emit_kernel(task, from, to);
    if (is_call) {
      routine_.instructions_.push_back({.result = slots_[to].temporary, .call = task.call});
      routine_.calls_[task.call].operands = from;
    }
    for (const std::uint32_t used : from) {
      if (slots_[used].temporary != unset && --slots_[used].uses_to_come == 0)
        idle_.push_back(used);
    }
  }

  template <class T>
  using Many = boost::container::small_vector<T, 128>;

  Routine& routine_;
  const Graph& graph_;
  const SimdKernels& kernels_ = simd_kernels();
  boost::container::small_vector<NodeState, 512> nodes_;
  Many<Task> tasks_;
  Many<Slot> slots_;
  Many<std::uint32_t> idle_;
};

void build_routine(Routine& routine, const Graph& graph, std::span<const NodeId> inputs,
                   std::span<const NodeId> outputs) {
  if (!outputs.empty()) RoutineBuilder(routine, graph, inputs).build(outputs);
}

}  // namespace tune::expr
