#include <libtune/expr/routine.hpp>

#include <libtune/base/assert.hpp>
#include <libtune/expr/detail/fused.hpp>
#include <libtune/expr/detail/routine_builder.hpp>

#include <algorithm>
#include <atomic>
#include <mutex>

namespace tune::expr {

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

struct Routine::Fusing {
  // Making the code takes about as long as interpreting half of this many. The second term
  // is for getting executable memory, which costs a short routine as much as a long one.
  explicit Fusing(std::size_t instructions) : rows_to_repay((1 << 14) + (1 << 20) / instructions) {}

  std::size_t rows_to_repay;
  VectorTarget target = vector_target();
  std::atomic<std::size_t> rows = 0;
  std::once_flag made;
  std::unique_ptr<const FusedCode> code;
};

bool Routine::is_fused() const { return fusing_ && fusing_->code; }

const FusedCode* Routine::fused_after(std::size_t rows) const {
  if (!fusing_) return nullptr;
  if (const std::size_t seen = fusing_->rows.load(std::memory_order_relaxed);
      seen < fusing_->rows_to_repay) {
    // Calling the kernels costs as much as some more rows would.
    // Threads may lose each other's counts, which costs less than locking would.
    fusing_->rows.store(seen + rows + batch_rows / 8, std::memory_order_relaxed);
    return nullptr;
  }
  std::call_once(fusing_->made, [&] { fusing_->code = fuse(*this, fusing_->target); });
  return fusing_->code.get();
}

Routine::Routine(const Graph& graph, std::span<const NodeId> inputs,
                 std::span<const NodeId> outputs) {
  build_routine(*this, graph, inputs, outputs);
  // Making the code of a longer one takes time as the square of its length.
  constexpr std::size_t most_fused = 2000;
  if (instructions_.size() > 2 && instructions_.size() <= most_fused)
    fusing_ = std::make_shared<Fusing>(instructions_.size());
}

Frame::Frame(const Routine& routine)
    : routine_(routine), temporaries_(routine.temporaries_.size()), slots_(routine.slot_count_) {
  for (const auto& [slot, first_row] : routine.constants_)
    slots_[slot] = {&routine.constant_rows_[first_row], 0};
  for (std::size_t i = 0; i < routine.temporaries_.size(); ++i) {
    slots_[routine.temporaries_[i]].data = temporaries_[i];
  }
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
    boost::container::small_vector<const double*, 8> arguments;
    for (const std::uint32_t slot : routine_.calls_[call].operands) {
      arguments.push_back(slots_[slot].data);
    }
    routine_.calls_[call].function(arguments.data(), temporaries_[result], size);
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
