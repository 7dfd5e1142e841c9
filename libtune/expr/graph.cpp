#include <libtune/expr/graph.hpp>

#include <libtune/base/error.hpp>
#include <libtune/expr/simd.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace tune::expr {
namespace {

// Whether `neutral` is the given constant, in a type that leaves the type of `other` as it is.
bool is_neutral(const Node& neutral, double value, const ValueRange& other) {
  return neutral.op == Op::constant && !neutral.range.may_fail && !neutral.range.may_be_text &&
         neutral.range.low == value && !other.may_be_text &&
         (neutral.range.may_be_integer || !other.may_be_integer);
}

bool is_power_of_two_above_one(const Node& node) {
  int exponent = 0;
  return node.op == Op::constant && node.range.small_whole() && node.range.low > 1 &&
         std::frexp(node.range.low, &exponent) == 0.5;
}

}  // namespace

std::size_t Graph::SignatureHash::operator()(const Signature& signature) const {
  std::size_t hash = 0;
  for (const std::uint32_t part : signature) hash = hash * 1000003 + part;
  return hash;
}

Graph::Graph() {
  // A small spec with its model fits, and growing takes as long as building it.
  constexpr std::size_t usual_nodes = 512;
  nodes_.reserve(usual_nodes);
  known_.reserve(usual_nodes);
  constants_.reserve(usual_nodes / 8);
  known_constants_.reserve(usual_nodes / 8);
}

NodeId Graph::add(Node&& node) {
  if (nodes_.size() >= limits::expression_nodes) {
    throw Error(fmt::format("the expressions are past the limit of {} operations in all",
                            limits::expression_nodes));
  }
  for (const NodeId operand : node.operands) node.reads |= nodes_[operand].reads;
  nodes_.push_back(std::move(node));
  return static_cast<NodeId>(nodes_.size() - 1);
}

NodeId Graph::constant(const Scalar& scalar) {
  if (!scalar.failed()) {
    if (const auto found = known_constants_.find(scalar.value); found != known_constants_.end()) {
      return found->second;
    }
  }
  constants_.push_back(scalar);
  const NodeId id = add(
      {.payload = static_cast<std::uint32_t>(constants_.size() - 1), .range = range_of(scalar)});
  if (!scalar.failed()) known_constants_.emplace(scalar.value, id);
  return id;
}

NodeId Graph::index(std::size_t number, std::size_t most, std::size_t least) {
  return add({.op = Op::index,
              .payload = static_cast<std::uint32_t>(number),
              .range = {.low = static_cast<double>(least),
                        .high = static_cast<double>(most),
                        .may_be_integer = true},
              .reads = ParameterSet().set(number)});
}

NodeId Graph::parameter(std::size_t number, std::shared_ptr<const std::vector<Value>> values) {
  if (values->size() == 1) return constant({values->front()});
  const NodeId position = index(number, values->size() - 1);
  const ValueRange range = range_of(*values);
  values_.resize(std::max(values_.size(), number + 1));
  values_[number] = std::move(values);
  return add({.op = Op::parameter,
              .payload = static_cast<std::uint32_t>(number),
              .operands = {position},
              .range = range});
}

NodeId Graph::external(ColumnFunction function, Operands operands, const ValueRange& range,
                       std::vector<Slope> slopes) {
  slopes.resize(operands.size(), Slope::irregular);
  externals_.push_back(
      std::make_shared<const External>(External{std::move(function), std::move(slopes)}));
  return add({.op = Op::external,
              .payload = static_cast<std::uint32_t>(externals_.size() - 1),
              .operands = std::move(operands),
              .range = range});
}

NodeId Graph::external_like(NodeId model, Operands operands) {
  const Node& like = nodes_[model];
  if (operands == like.operands) return model;
  return add({.op = Op::external,
              .payload = like.payload,
              .operands = std::move(operands),
              .range = like.range});
}

// An existing node or a constant that the operation is proved to equal, or `none`.
NodeId Graph::simplified(Op op, NodeId a, NodeId b, NodeId c, const ValueRange& range) {
  if (!range.may_fail && range.fits_doubles() && range.low == range.high &&
      range.may_be_integer != range.may_be_real) {
    return constant({range.may_be_real ? Value(range.low) : static_cast<std::int64_t>(range.low)});
  }
  const ValueRange& left = nodes_[a].range;
  if (b == none) {
    const bool integer = !left.may_be_real && !left.may_be_text;
    const bool rounding = op == Op::floor || op == Op::ceil || op == Op::round;
    const bool same = (op == Op::to_float && left.is_real()) || (op == Op::to_int && integer) ||
                      (rounding && left.whole && !left.may_be_text);
    return same ? a : none;
  }
  const ValueRange& right = nodes_[b].range;
  const bool sure = !left.may_fail && !right.may_fail && !left.may_be_text && !right.may_be_text;
  // Python keeps the first of two equal values, which only shows if their types differ.
  const bool alike = range.may_be_integer != range.may_be_real;
  switch (op) {
    case Op::or_else: return left.may_fail ? none : a;
    case Op::select:
      if (left.may_fail) return none;
      return left.never_false() || b == c ? b : left.never_true() ? c : none;
    case Op::minimum:
      if (sure && (a == b || left.high <= right.low)) return a;
      return sure && alike && right.high <= left.low ? b : none;
    case Op::maximum:
      if (sure && (a == b || left.low >= right.high)) return a;
      return sure && alike && right.low >= left.high ? b : none;
    case Op::add:
    case Op::multiply: {
      const double neutral = op == Op::add ? 0 : 1;
      if (is_neutral(nodes_[b], neutral, left)) return a;
      return is_neutral(nodes_[a], neutral, right) ? b : none;
    }
    case Op::subtract: return is_neutral(nodes_[b], 0, left) ? a : none;
    case Op::divide: return !left.may_be_integer && is_neutral(nodes_[b], 1, left) ? a : none;
    default: return none;
  }
}

NodeId Graph::apply(Op op, NodeId a, NodeId b, NodeId c) {
  const Signature signature{static_cast<std::uint32_t>(op), a, b, c};
  if (const auto found = known_.find(signature); found != known_.end()) return found->second;
  const Node& first = nodes_[a];
  const Node& second = nodes_[b == none ? a : b];
  const Node& third = nodes_[c == none ? a : c];
  NodeId id = none;
  if (first.op == Op::constant && second.op == Op::constant && third.op == Op::constant) {
    id = constant(expr::apply(op, constant_of(first), constant_of(second), constant_of(third)));
  } else if (op == Op::divide && first.range.fits_doubles() && is_power_of_two_above_one(second)) {
    // That gives the same bits, several times as fast.
    id = apply(Op::multiply, a, constant({1 / second.range.low}));
  } else {
    const ValueRange range = infer(op, first.range, second.range, third.range);
    id = simplified(op, a, b, c, range);
    if (id == none) {
      const std::size_t count = b == none ? 1 : c == none ? 2 : 3;
      id = add(
          {.op = op, .operands = Operands(&signature[1], &signature[1] + count), .range = range});
    }
  }
  known_.emplace(signature, id);
  return id;
}

std::vector<NodeId> Graph::closure(std::span<const NodeId> roots,
                                   const std::function<bool(NodeId)>& is_leaf) const {
  // A bit for each node. Operands have lower ids, so one pass from the top finds them all.
  constexpr NodeId word_bits = 64;
  boost::container::small_vector<std::uint64_t, 32> waiting(nodes_.size() / word_bits + 1);
  const auto add = [words = waiting.data()](NodeId id) {
    words[id / word_bits] |= std::uint64_t{1} << id % word_bits;
  };
  for (const NodeId root : roots) add(root);
  boost::container::small_vector<NodeId, 256> found;
  for (auto word = static_cast<NodeId>(waiting.size()); word-- > 0;) {
    while (waiting[word] != 0) {
      const NodeId bit = static_cast<NodeId>(std::bit_width(waiting[word])) - 1;
      waiting[word] ^= std::uint64_t{1} << bit;
      const NodeId id = found.emplace_back(word * word_bits + bit);
      if (is_leaf && is_leaf(id)) continue;
      for (const NodeId operand : nodes_[id].operands) add(operand);
    }
  }
  return {found.rbegin(), found.rend()};
}

Scalar Graph::evaluate(const Node& node, const std::array<const Scalar*, 3>& operands) const {
  if (node.op == Op::constant) return constant_of(node);
  if (node.op != Op::parameter)
    return expr::apply(node.op, *operands[0], *operands[1], *operands[2]);
  return {values_of(node)[static_cast<std::size_t>(std::get<std::int64_t>(operands[0]->value))]};
}

Scalar Graph::evaluate(NodeId root, std::span<const std::uint32_t> indices) const {
  std::vector<Scalar> values(root + 1);
  for (const NodeId id : closure({&root, 1})) {
    const Node& node = nodes_[id];
    if (node.op == Op::external) {
      std::vector<std::array<double, simd_padding>> columns(node.operands.size() + 1);
      std::vector<const double*> starts;
      for (const NodeId operand : node.operands) {
        columns[starts.size()][0] = to_number(values[operand].value).value_or(0);
        starts.push_back(columns[starts.size()].data());
      }
      function_of(node)(starts.data(), columns.back().data(), 1);
      values[id] = {columns.back()[0]};
      continue;
    }
    std::array<const Scalar*, 3> operands{&values[id], &values[id], &values[id]};
    for (std::size_t i = 0; i < node.operands.size(); ++i) operands[i] = &values[node.operands[i]];
    values[id] = node.op == Op::index ? Scalar{std::int64_t{indices[node.payload]}}
                                      : evaluate(node, operands);
  }
  return values[root];
}

}  // namespace tune::expr
