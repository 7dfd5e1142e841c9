#include <libtune/expr/enclosure.hpp>

#include <algorithm>

namespace tune::expr {
namespace {

bool divides(Op op) { return op >= Op::divide && op <= Op::ceil_divide; }

Slope sign_of(const ValueRange& range) {
  return range.low >= 0 ? Slope::rising : range.high <= 0 ? Slope::falling : Slope::irregular;
}

Slope reversed(Slope slope) {
  return slope == Slope::rising ? Slope::falling : slope == Slope::falling ? Slope::rising : slope;
}

// The one that lies farther out on that side.
Formula outer(Formula a, Formula b, std::size_t side) { return side == 0 ? min(a, b) : max(a, b); }

}  // namespace

bool can_enclose(const Graph& graph) {
  constexpr std::size_t most_growth = 32;
  if (graph.size() * most_growth > limits::expression_nodes) return false;
  std::vector<std::size_t> depths(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const NodeId operand : graph[id].operands)
      depths[id] = std::max(depths[id], depths[operand] + 1);
  }
  return std::ranges::max(depths) <= limits::expression_depth;
}

std::array<NodeId, 2> Enclosure::vary(NodeId node, const ValueRange& range) {
  const ValueRange real{
      .low = range.low, .high = range.high, .may_be_real = true, .whole = range.whole};
  const std::array inputs{graph_.input(real), graph_.input(real)};
  nodes_[node] = {
      range, {Formula(graph_, inputs[0]), Formula(graph_, inputs[1])}, number(0), false};
  return inputs;
}

Formula Enclosure::number(double value) { return {graph_, graph_.constant({value})}; }

// The graph's own, narrowed by the ranges that have been given.
ValueRange Enclosure::range_of(NodeId id) {
  if (nodes_[id].range) return *nodes_[id].range;
  const Node node = graph_[id];
  if (node.op <= Op::external) return node.range;
  const std::size_t last = node.operands.size() - 1;
  return nodes_[id].range.emplace(infer(node.op, range_of(node.operands[0]),
                                        range_of(node.operands[std::min<std::size_t>(1, last)]),
                                        range_of(node.operands[last])));
}

bool Enclosure::is_fixed(NodeId id) {
  if (!nodes_[id].is_fixed) {
    const Node& node = graph_[id];
    nodes_[id].is_fixed =
        node.operands.empty()
            ? node.op == Op::constant
            : std::ranges::all_of(node.operands, [&](NodeId operand) { return is_fixed(operand); });
  }
  return *nodes_[id].is_fixed;
}

Formula Enclosure::end(NodeId id, Side side) {
  if (!nodes_[id].ends[side]) nodes_[id].ends[side] = new_end(id, side);
  return *nodes_[id].ends[side];
}

Formula Enclosure::widest(NodeId id, Side side) {
  return number(side == 0 ? range_of(id).low : range_of(id).high);
}

// The ends of an operand at which the result may be farthest out on that side.
std::vector<Formula> Enclosure::ends_toward(NodeId operand, Slope slope, Side side) {
  if (slope == Slope::irregular) return {low(operand), high(operand)};
  return {end(operand, slope == Slope::rising ? side : 1 - side)};
}

// For a product or a quotient.
Formula Enclosure::by_corners(NodeId id, Side side) {
  const Node node = graph_[id];
  const NodeId a = node.operands[0];
  const NodeId b = node.operands[1];
  const bool may_meet_zero = divides(node.op) && !range_of(b).never_false();
  const Slope with_b = divides(node.op) ? reversed(sign_of(range_of(a))) : sign_of(range_of(a));
  std::optional<Formula> found;
  for (const Formula left : ends_toward(a, sign_of(range_of(b)), side)) {
    for (const Formula right : ends_toward(b, with_b, side)) {
      const Formula corner = left.apply(node.op, right);
      found = found ? outer(*found, corner, side) : corner;
    }
  }
  return may_meet_zero ? select(may_be_zero(b), widest(id, side), *found) : *found;
}

// For any other function. Where its slope is irregular, it is known only if that operand has one
// value.
Formula Enclosure::by_slopes(NodeId id, Side side) {
  const Node node = graph_[id];
  Formula is_open = number(0);
  std::vector<Formula> chosen;
  for (std::size_t i = 0; i < node.operands.size(); ++i) {
    const bool is_rounding = node.op == Op::next_pow2 || node.op == Op::round;
    const Slope slope = node.op == Op::external ? graph_.slope_of(node, i)
                        : is_rounding           ? Slope::rising
                                                : Slope::irregular;
    const std::vector<Formula> ends = ends_toward(node.operands[i], slope, side);
    if (ends.size() > 1) is_open = max(is_open, ends[0] < ends[1]);
    chosen.push_back(ends[0]);
  }
  Operands operands;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    // Such functions are slow, and some remember their answers, so those of no use are all the
    // same.
    const NodeId operand = select(is_open, widest(node.operands[i], 0), chosen[i]).id();
    const bool is_integer = node.op != Op::external && !range_of(node.operands[i]).may_be_real;
    operands.push_back(is_integer ? graph_.apply(Op::to_int, operand) : operand);
  }
  const NodeId value =
      node.op == Op::external
          ? graph_.external_like(id, operands)
          : graph_.apply(node.op, operands[0], operands.size() > 1 ? operands[1] : Graph::none);
  return select(is_open, widest(id, side), Formula(graph_, value));
}

// The low end is 1 if it must hold, and the high end if it may.
Formula Enclosure::compared(const Node& node, Side side) {
  const NodeId a = node.operands[0];
  const NodeId b = node.operands[1];
  if (node.op == Op::less || node.op == Op::less_equal)
    return end(a, 1 - side).apply(node.op, end(b, side));
  const Side toward = node.op == Op::equal ? side : 1 - side;
  const Formula equal =
      (end(a, 1 - toward) <= end(b, toward)) * (end(b, 1 - toward) <= end(a, toward));
  return node.op == Op::equal ? equal : 1 - equal;
}

Formula Enclosure::is_true(NodeId condition, Side side) {
  const ValueRange range = range_of(condition);
  if (range.may_be_text) return number(static_cast<double>(side));
  if (range.whole && range.low >= 0 && range.high <= 1) return end(condition, side);
  return max(end(condition, side) > 0, end(condition, 1 - side) < 0);
}

Formula Enclosure::new_end(NodeId id, Side side) {
  const Node node = graph_[id];
  const auto fits = [&](NodeId each) { return range_of(each).fits_doubles(); };
  const auto operand = [&](std::size_t i) { return end(node.operands[i], side); };
  const auto found = [&]() -> Formula {
    if (is_fixed(id) && fits(id)) return {graph_, id};
    if (node.op == Op::failed) return side == 0 ? number(0) : may_fail(node.operands[0]);
    if (node.op < Op::external || !fits(id) || !std::ranges::all_of(node.operands, fits))
      return widest(id, side);
    switch (node.op) {
      case Op::to_float: return operand(0);
      case Op::floor:
      case Op::ceil:
      case Op::to_int: return operand(0).apply(node.op);
      case Op::square_root: return sqrt(max(operand(0), 0));
      case Op::absolute: return max(max(operand(0), 0 - end(node.operands[0], 1 - side)), 0);
      case Op::add:
      case Op::minimum:
      case Op::maximum: return operand(0).apply(node.op, operand(1));
      case Op::subtract: return operand(0) - end(node.operands[1], 1 - side);
      case Op::multiply:
      case Op::divide:
      case Op::floor_divide:
      case Op::ceil_divide: return by_corners(id, side);
      case Op::less:
      case Op::less_equal:
      case Op::equal:
      case Op::not_equal: return compared(node, side);
      case Op::or_else:
        return select(may_fail(node.operands[0]), outer(operand(0), operand(1), side), operand(0));
      case Op::select: {
        const Formula either = outer(operand(1), operand(2), side);
        return select(is_true(node.operands[0], 0), operand(1),
                      select(is_true(node.operands[0], 1), either, operand(2)));
      }
      default: return by_slopes(id, side);
    }
  }();
  return found.apply(Op::or_else, widest(id, side));
}

Formula Enclosure::may_fail(NodeId node) {
  if (!nodes_[node].may_fail) nodes_[node].may_fail = new_may_fail(node);
  return *nodes_[node].may_fail;
}

Formula Enclosure::new_may_fail(NodeId id) {
  const Node node = graph_[id];
  if (!range_of(id).may_fail) return number(0);
  if (is_fixed(id)) return {graph_, graph_.apply(Op::failed, id)};
  if (node.op <= Op::external) return number(1);
  const auto of = [&](std::size_t i) { return may_fail(node.operands[i]); };
  if (node.op == Op::or_else) return min(of(0), of(1));
  if (node.op == Op::select)
    return max(of(0),
               max(of(1) * is_true(node.operands[0], 1), of(2) * may_be_zero(node.operands[0])));

  // It may fail by itself, even on operands that do not.
  std::array<ValueRange, 2> sound{range_of(node.operands.front()), range_of(node.operands.back())};
  for (ValueRange& range : sound) range.may_fail = false;
  Formula found = max(of(0), of(node.operands.size() - 1));
  const bool has_divisor = divides(node.op) || node.op == Op::modulo;
  if (has_divisor && sound[1].whole && !sound[1].may_be_text) {
    found = max(found, may_be_zero(node.operands[1]));
    sound[1].low = sound[1].high = 1;
  }
  return infer(node.op, sound[0], sound[1], sound[1]).may_fail ? number(1) : found;
}

}  // namespace tune::expr
