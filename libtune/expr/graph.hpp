#pragma once

#include <libtune/base/limits.hpp>
#include <libtune/expr/scalar.hpp>
#include <libtune/expr/value_range.hpp>

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include <array>
#include <bitset>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace tune::expr {

/// Operands are made before the nodes that use them, so ascending ids are an evaluation order.
using NodeId = std::uint32_t;
/// With room past the last parameter for the model's own inputs.
using ParameterSet = std::bitset<limits::parameters + 6>;

/// Computes `size` rows of a column from columns of the operands, all padded as simd.hpp says.
using ColumnFunction =
    std::function<void(const double* const* operands, double* result, std::size_t size)>;

/// How a function's value moves as one of its operands rises.
enum class Slope : std::uint8_t { irregular, rising, falling };

/// Nearly all nodes have at most three, which then need no memory of their own.
using Operands = boost::container::small_vector<NodeId, 3>;

struct Node {
  Op op = Op::constant;
  /// Which constant, parameter or external function this is.
  std::uint32_t payload = 0;
  Operands operands{};
  ValueRange range{};
  ParameterSet reads{};
};

/// Every expression of a job, with equal subexpressions shared and constants folded.
class Graph {
 public:
  Graph();

  NodeId constant(const Scalar& scalar);
  /// A parameter with one value is that constant, so nothing is said to read it.
  NodeId parameter(std::size_t number, std::shared_ptr<const std::vector<Value>> values);
  /// A column of whole numbers up to `most`, which is supplied as value indices are.
  NodeId index(std::size_t number, std::size_t most, std::size_t least = 0);
  NodeId apply(Op op, NodeId a, NodeId b = none, NodeId c = none);
  /// The operands must be exact in doubles and not fail; the function gives floats that obey
  /// `range`. Slopes that are left out are irregular.
  NodeId external(ColumnFunction function, Operands operands, const ValueRange& range,
                  std::vector<Slope> slopes = {});
  /// The function of an external node, on other operands.
  NodeId external_like(NodeId model, Operands operands);
  /// A column of floats, which a routine can only take as one of its inputs.
  NodeId input(const ValueRange& range) { return external({}, {}, range); }

  [[nodiscard]] const Node& operator[](NodeId id) const { return nodes_[id]; }
  [[nodiscard]] std::size_t size() const { return nodes_.size(); }
  [[nodiscard]] const Scalar& constant_of(const Node& node) const {
    return constants_[node.payload];
  }
  [[nodiscard]] const ColumnFunction& function_of(const Node& node) const {
    return externals_[node.payload]->function;
  }
  [[nodiscard]] Slope slope_of(const Node& node, std::size_t operand) const {
    return externals_[node.payload]->slopes[operand];
  }
  [[nodiscard]] const std::vector<Value>& values_of(const Node& node) const {
    return *values_[node.payload];
  }

  /// The nodes that `roots` need, in evaluation order. The search stops below nodes that `is_leaf`.
  [[nodiscard]] std::vector<NodeId> closure(std::span<const NodeId> roots,
                                            const std::function<bool(NodeId)>& is_leaf = {}) const;

  /// One node's exact value, where `operand` gives the value of each of its operands by position.
  [[nodiscard]] Scalar evaluate(const Node& node,
                                const std::array<const Scalar*, 3>& operands) const;
  /// The exact value for one configuration, given by value indices.
  [[nodiscard]] Scalar evaluate(NodeId root, std::span<const std::uint32_t> indices) const;

  static constexpr NodeId none = UINT32_MAX;

 private:
  using Signature = std::array<std::uint32_t, 4>;
  struct SignatureHash {
    std::size_t operator()(const Signature& signature) const;
  };

  struct External {
    ColumnFunction function;
    std::vector<Slope> slopes;
  };

  NodeId add(Node&& node);
  NodeId simplified(Op op, NodeId a, NodeId b, NodeId c, const ValueRange& range);

  std::vector<Node> nodes_;
  std::vector<Scalar> constants_;
  std::vector<std::shared_ptr<const std::vector<Value>>> values_;
  std::vector<std::shared_ptr<const External>> externals_;
  boost::unordered_flat_map<Value, NodeId, std::hash<Value>> known_constants_;
  boost::unordered_flat_map<Signature, NodeId, SignatureHash> known_;
};

}  // namespace tune::expr
