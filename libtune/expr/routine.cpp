#include <libtune/expr/routine.hpp>

#include <libtune/base/assert.hpp>
#include <libtune/expr/detail/fused.hpp>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>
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

bool is_carriable(const Node& node) {
  return node.op != Op::constant && node.range.fits_doubles() &&
         node.range.may_be_integer != node.range.may_be_real;
}

double cost_of(const Node& node) {
  if (node.op <= Op::parameter || node.op == Op::to_float) return 0;
  if (node.op == Op::external) return 24;
  if (node.op == Op::square_root) return 14;
  if (node.op >= Op::divide && node.op <= Op::modulo) return 8;
  const bool row_by_row =
      !node.range.fits_doubles() || simd_kernels().operation(node.op, true) == nullptr;
  return row_by_row ? 100 : 1;
}

class RoutineBuilder {
 public:
  RoutineBuilder(Routine& routine, const Graph& graph, std::span<const NodeId> inputs)
      : routine_(routine), graph_(graph), slot_of_(graph.size(), unset) {
    for (const NodeId input : inputs) slot_of_[input] = new_slot();
  }

  void build(std::span<const NodeId> outputs) {
    std::vector<Task> tasks = schedule(outputs);
    join_pairs(tasks);
    for (Task& task : tasks | std::views::reverse) emit(task);
    for (const NodeId output : outputs) routine_.outputs_.push_back(slot(output, column_stride));
  }

 private:
  static constexpr std::uint32_t unset = UINT32_MAX;

  using Slots = boost::container::small_vector<std::uint32_t, 3>;

  struct Task {
    NodeId id = 0;
    Operands operands{};
    SimdFunction kernel = nullptr;
    ColumnFunction function{};  // neither a kernel nor a function: the column is its operand's
    Routine::Form form = Routine::Form::opaque;
    Op inner = Op::constant;
  };

  // Latest first, counting the uses of each node on the way.
  std::vector<Task> schedule(std::span<const NodeId> outputs) {
    uses_.assign(graph_.size(), 0);
    for (const NodeId output : outputs) ++uses_[output];
    std::vector<Task> tasks;
    tasks.reserve(std::min<std::size_t>(graph_.size(), 64));
    for (auto id = static_cast<NodeId>(graph_.size()); id-- > 0;) {
      if (uses_[id] == 0 || slot_of_[id] != unset || graph_[id].op == Op::constant) continue;
      tasks.push_back(task_for(id));
      for (const NodeId operand : tasks.back().operands) ++uses_[operand];
    }
    return tasks;
  }

  Task task_for(NodeId id) {
    const Node& node = graph_[id];
    Task task{id, node.operands};
    const auto all = [&](bool (ValueRange::*property)() const) {
      return std::ranges::all_of(node.operands,
                                 [&](NodeId n) { return (graph_[n].range.*property)(); });
    };
    if (all(&ValueRange::fits_doubles)) {
      if (node.op == Op::external) task.function = std::cref(graph_.function_of(node));
      if (node.op == Op::parameter) task.function = value_lookup(graph_.values_of(node));
      task.kernel = kernels_.operation(node.op, all(&ValueRange::small_whole));
      if (task.kernel == kernels_.operation(node.op, true)) task.form = Routine::Form::plain;
      if (task.kernel != nullptr || task.function || node.op == Op::to_float) return task;
    }
    const auto is_leaf = [&](NodeId n) { return n != id && is_carriable(graph_[n]); };
    const std::vector<NodeId> nodes = graph_.closure({&id, 1}, is_leaf);
    task.operands.clear();
    std::ranges::copy_if(nodes, std::back_inserter(task.operands), is_leaf);
    task.function = exact_evaluation(graph_, nodes, {task.operands.begin(), task.operands.end()});
    return task;
  }

  // A result that only one operation uses need not go through memory.
  void join_pairs(std::vector<Task>& tasks) {
    const auto is_choice = [&](const Task& task) {
      return graph_[task.id].op == Op::minimum || graph_[task.id].op == Op::maximum;
    };
    const auto is_plain = [&](const Task& task) {
      const bool needs_taint = is_choice(task) && std::ranges::any_of(task.operands, [&](NodeId n) {
                                 return graph_[n].range.may_fail;
                               });
      return task.kernel != nullptr && task.operands.size() == 2 && uses_[task.id] > 0 &&
             !graph_[task.id].range.may_overflow && !needs_taint;
    };
    for (Task& outer : tasks) {
      // Between 0.0 and -0.0, the order of a choice's operands matters.
      for (std::size_t side = 0; side < (is_choice(outer) ? 1 : 2) && is_plain(outer); ++side) {
        const NodeId id = outer.operands[side];
        const auto inner = std::ranges::lower_bound(tasks, id, std::greater(), &Task::id);
        if (inner == tasks.end() || inner->id != id || uses_[id] != 1 || !is_plain(*inner))
          continue;
        const SimdFunction kernel = kernels_.joined(graph_[id].op, graph_[outer.id].op);
        if (kernel == nullptr) continue;
        outer.operands = {inner->operands[0], inner->operands[1], outer.operands[1 - side]};
        outer.kernel = kernel;
        outer.form = Routine::Form::joined;
        outer.inner = graph_[id].op;
        uses_[id] = 0;
      }
    }
    std::erase_if(tasks, [&](const Task& task) { return uses_[task.id] == 0; });
  }

  std::uint32_t new_slot() {
    readers_.push_back(0);
    routine_.read_whole_.push_back(false);
    temporary_of_.push_back(unset);
    return routine_.slot_count_++;
  }

  // Kernels take a constant as one vector; calls and outputs need it as a whole column.
  std::uint32_t slot(NodeId id, std::size_t constant_rows) {
    if (graph_[id].op != Op::constant) {
      if (constant_rows != vector_rows) routine_.read_whole_[slot_of_[id]] = true;
      return slot_of_[id];
    }
    if (constant_rows == vector_rows && slot_of_[id] != unset) return slot_of_[id];
    const std::uint32_t made = new_slot();
    routine_.constants_.push_back(
        {made, std::vector<double>(constant_rows, to_double(graph_.constant_of(graph_[id])))});
    if (constant_rows == vector_rows) slot_of_[id] = made;
    return made;
  }

  std::uint32_t free_temporary() {
    if (idle_.empty()) {
      idle_.push_back(new_slot());
      temporary_of_.back() = static_cast<std::uint32_t>(routine_.temporaries_.size());
      routine_.temporaries_.push_back(idle_.back());
    }
    const std::uint32_t taken = idle_.back();
    idle_.pop_back();
    return taken;
  }

  void emit_kernel(const Task& task, const Slots& from, std::uint32_t to) {
    const Node& node = graph_[task.id];
    using Form = Routine::Form;
    const auto add = [&](SimdFunction kernel, Form form, std::array<std::uint32_t, 3> operands) {
      routine_.instructions_.push_back({kernel, operands, temporary_of_[to], 0, form});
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

  void emit(Task& task) {
    Slots from;
    for (const NodeId operand : task.operands) {
      from.push_back(slot(operand, task.function ? column_stride : vector_rows));
    }
    const bool alias = task.kernel == nullptr && !task.function;
    const std::uint32_t to = alias ? from.front() : free_temporary();
    slot_of_[task.id] = to;
    readers_[to] += uses_[task.id];
    if (task.kernel != nullptr) emit_kernel(task, from, to);
    if (task.function) {
      routine_.instructions_.push_back(
          {.result = temporary_of_[to],
           .call = static_cast<std::uint32_t>(routine_.calls_.size())});
      routine_.calls_.push_back({std::move(task.function), {from.begin(), from.end()}});
    }
    for (const std::uint32_t used : from) {
      if (temporary_of_[used] != unset && --readers_[used] == 0) idle_.push_back(used);
    }
  }

  Routine& routine_;
  const Graph& graph_;
  const SimdKernels& kernels_ = simd_kernels();
  std::vector<std::uint32_t> slot_of_;       // by node
  std::vector<std::uint32_t> uses_;          // by node
  std::vector<std::uint32_t> readers_;       // by slot: uses still to come
  std::vector<std::uint32_t> temporary_of_;  // by slot
  std::vector<std::uint32_t> idle_;
};

struct Routine::Fusing {
  VectorTarget target = vector_target();
  std::atomic<std::size_t> rows = 0;
  std::once_flag made;
  std::unique_ptr<const FusedCode> code;
};

bool Routine::is_fused() const { return fusing_ && fusing_->code; }

const FusedCode* Routine::fused_after(std::size_t rows) const {
  if (!fusing_) return nullptr;
  // Making the code takes about as long as interpreting half of this many. The second term
  // is for getting executable memory, which costs a short routine as much as a long one.
  const std::size_t rows_to_repay = (1 << 14) + (1 << 20) / instructions_.size();
  if (fusing_->rows.load(std::memory_order_relaxed) < rows_to_repay) {
    // Calling the kernels costs as much as some more rows would.
    fusing_->rows += rows + batch_rows / 8;
    return nullptr;
  }
  std::call_once(fusing_->made, [&] { fusing_->code = fuse(*this, fusing_->target); });
  return fusing_->code.get();
}

Routine::Routine(const Graph& graph, std::span<const NodeId> inputs,
                 std::span<const NodeId> outputs) {
  if (!outputs.empty()) RoutineBuilder(*this, graph, inputs).build(outputs);
  // Making the code of a longer one takes time as the square of its length.
  constexpr std::size_t most_fused = 2000;
  if (instructions_.size() > 2 && instructions_.size() <= most_fused)
    fusing_ = std::make_shared<Fusing>();
}

Frame::Frame(const Routine& routine)
    : routine_(routine), temporaries_(routine.temporaries_.size()), slots_(routine.slot_count_) {
  for (const auto& [slot, rows] : routine.constants_) slots_[slot] = {rows.data(), 0};
  for (std::size_t i = 0; i < routine.temporaries_.size(); ++i) {
    slots_[routine.temporaries_[i]].data = temporaries_[i];
  }
}

void Frame::bind_constant(std::size_t input, double value, double* room, std::size_t size) {
  kernels_.repeat(value, room, std::max(routine_.read_whole_[input] ? size : 0, simd_padding));
  slots_[input] = {room, 0};
}

void Frame::run(std::size_t size) {
  // Each temporary has room for one batch and its padding.
  TUNE_ASSERT(size <= batch_rows);
  const FusedCode* fused = routine_.fused_after(size);
  if (fused == nullptr) return interpret(0, routine_.instructions_.size(), size);
  for (const auto& [begin, end, loop] : fused->stretches)
    loop != nullptr ? loop(slots_.data(), temporaries_[0], size) : interpret(begin, end, size);
}

void Frame::interpret(std::size_t begin, std::size_t end, std::size_t size) {
  for (const auto& [kernel, from, result, call, form, op, inner] :
       std::span(routine_.instructions_).subspan(begin, end - begin)) {
    if (kernel != nullptr) {
      kernel(slots_[from[0]], slots_[from[1]], slots_[from[2]], temporaries_[result], size);
      continue;
    }
    arguments_.clear();
    for (const std::uint32_t slot : routine_.calls_[call].operands) {
      arguments_.push_back(slots_[slot].data);
    }
    routine_.calls_[call].function(arguments_.data(), temporaries_[result], size);
  }
}

std::vector<std::vector<double>> evaluate_columns(const Graph& graph,
                                                  std::span<const NodeId> outputs,
                                                  std::span<const IndexColumn> columns,
                                                  std::size_t rows) {
  std::vector<NodeId> inputs = graph.closure(outputs);
  std::erase_if(inputs, [&](NodeId id) { return graph[id].op != Op::index; });
  const Routine routine(graph, inputs, outputs);
  Frame frame(routine);
  Scratch<double> indices(inputs.size());
  std::vector<std::vector<double>> results(outputs.size());
  for (auto& result : results) result.reserve(rows);
  for (std::size_t first = 0; first < rows; first += batch_rows) {
    const std::size_t size = std::min(batch_rows, rows - first);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const auto column =
          std::ranges::find(columns, graph[inputs[i]].payload, &IndexColumn::parameter);
      std::ranges::copy(column->indices.subspan(first, size), indices[i]);
      frame.bind(i, indices[i]);
    }
    frame.run(size);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      results[i].insert(results[i].end(), frame.output(i), frame.output(i) + size);
    }
  }
  return results;
}

}  // namespace tune::expr
