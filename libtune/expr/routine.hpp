#pragma once

#include <libtune/expr/graph.hpp>
#include <libtune/expr/scratch.hpp>
#include <libtune/expr/simd.hpp>

#include <array>
#include <span>
#include <vector>

namespace tune::expr {

/// Whether a column of doubles says all there is to know about a node, its type included. Only
/// such nodes can be the inputs of a routine.
bool is_carriable(const Node& node);

/// Roughly, in multiplications.
double cost_of(const Node& node);

struct FusedCode;

/// Straight-line code that computes some nodes of a graph from others, a batch of rows at a time.
/// Nodes that range analysis could not prove exact in doubles are computed row by row instead.
/// One that has run for a while is turned into machine code.
class Routine {
 public:
  Routine() = default;
  /// The outputs must be exact in doubles. The graph must outlive the routine.
  Routine(const Graph& graph, std::span<const NodeId> inputs, std::span<const NodeId> outputs);

  [[nodiscard]] std::size_t instruction_count() const { return instructions_.size(); }
  /// Not while another thread runs it.
  [[nodiscard]] bool is_fused() const;

 private:
  friend class Frame;
  friend class Fuser;
  friend class RoutineBuilder;

  /// What a kernel does, for those that are named in SimdKernels. `opaque` is anything else.
  enum class Form : std::uint8_t { opaque, plain, joined, finite, taint };
  struct Instruction {
    SimdFunction kernel = nullptr;  // null for a call
    std::array<std::uint32_t, 3> operands{};
    std::uint32_t result = 0;  // a temporary
    std::uint32_t call = 0;
    Form form = Form::opaque;
    Op op = Op::constant;
    Op inner = Op::constant;
  };
  struct Call {
    ColumnFunction function;
    Operands operands;  // slots
  };
  struct Constant {
    std::uint32_t slot = 0;
    std::uint32_t first_row = 0;  // in constant_rows_
  };

  struct Fusing;

  /// Null until it has run for long enough to repay the making.
  [[nodiscard]] const FusedCode* fused_after(std::size_t rows) const;

  // A slot is an input, a constant or a temporary.
  template <class T>
  using Few = boost::container::small_vector<T, 8>;
  std::uint32_t slot_count_ = 0;
  Few<bool> read_whole_;  // by input: a call or the caller reads it, and not just kernels
  Few<Constant> constants_;
  std::vector<double> constant_rows_;
  Few<std::uint32_t> temporaries_;
  std::vector<Instruction> instructions_;
  std::vector<Call> calls_;
  Few<std::uint32_t> outputs_;
  std::shared_ptr<Fusing> fusing_;
};

/// The memory in which one thread runs a routine.
class Frame {
 public:
  explicit Frame(const Routine& routine);

  void bind(std::size_t input, const double* column) { slots_[input] = {column}; }
  /// The same value in each of `size` rows. `room` is a column that the frame may write it to.
  void bind_constant(std::size_t input, double value, double* room, std::size_t size) {
    kernels_.repeat(value, room, std::max(routine_.read_whole_[input] ? size : 0, simd_padding));
    slots_[input] = {room, 0};
  }
  /// At most `batch_rows`.
  void run(std::size_t size);
  [[nodiscard]] const double* output(std::size_t index) const {
    return slots_[routine_.outputs_[index]].data;
  }

 private:
  void interpret(std::size_t begin, std::size_t end, std::size_t size);

  const Routine& routine_;
  const SimdKernels& kernels_ = simd_kernels();
  Scratch<double> temporaries_;
  boost::container::small_vector<Operand, 16> slots_;
};

/// Value indices of some parameters, a column for each.
struct IndexColumn {
  std::size_t parameter = 0;
  std::span<const std::uint32_t> indices{};
};

/// Whole columns of `outputs`, which may read only the given parameters.
std::vector<std::vector<double>> evaluate_columns(const Graph& graph,
                                                  std::span<const NodeId> outputs,
                                                  std::span<const IndexColumn> columns,
                                                  std::size_t rows);

}  // namespace tune::expr
