#pragma once

#include <libtune/expr/graph.hpp>

namespace tune::expr {

/// A float-valued node, with the operators that let C++ write a formula into a graph. Such a
/// formula is folded, shared, hoisted and vectorised together with the user's expressions.
class Formula {
 public:
  Formula(Graph& graph, NodeId id)
      : graph_(&graph), id_(graph[id].range.is_real() ? id : graph.apply(Op::to_float, id)) {}

  [[nodiscard]] NodeId id() const { return id_; }
  [[nodiscard]] Graph& graph() const { return *graph_; }
  [[nodiscard]] ValueRange range() const { return (*graph_)[id_].range; }

  /// A constant, or another formula, in the same graph.
  [[nodiscard]] Formula lift(double value) const { return {*graph_, graph_->constant({value})}; }
  [[nodiscard]] static Formula lift(Formula formula) { return formula; }

  [[nodiscard]] Formula apply(Op op) const { return {*graph_, graph_->apply(op, id_)}; }
  [[nodiscard]] Formula apply(Op op, Formula b) const {
    return {*graph_, graph_->apply(op, id_, b.id_)};
  }

 private:
  Graph* graph_;
  NodeId id_;
};

template <class A, class B>
concept HasFormula = std::same_as<A, Formula> || std::same_as<B, Formula>;

template <class A, class B>
Formula combine(Op op, A a, B b) {
  if constexpr (std::same_as<A, Formula>) {
    return a.apply(op, a.lift(b));
  } else {
    return b.lift(a).apply(op, b);
  }
}

// clang-format off
template <class A, HasFormula<A> B> Formula operator+(A a, B b) { return combine(Op::add, a, b); }
template <class A, HasFormula<A> B> Formula operator-(A a, B b) { return combine(Op::subtract, a, b); }
template <class A, HasFormula<A> B> Formula operator*(A a, B b) { return combine(Op::multiply, a, b); }
template <class A, HasFormula<A> B> Formula operator/(A a, B b) { return combine(Op::divide, a, b); }
template <class A, HasFormula<A> B> Formula operator%(A a, B b) { return combine(Op::modulo, a, b); }
template <class A, HasFormula<A> B> Formula operator<(A a, B b) { return combine(Op::less, a, b); }
template <class A, HasFormula<A> B> Formula operator>(A a, B b) { return combine(Op::less, b, a); }
template <class A, HasFormula<A> B> Formula operator<=(A a, B b) { return combine(Op::less_equal, a, b); }
template <class A, HasFormula<A> B> Formula operator>=(A a, B b) { return combine(Op::less_equal, b, a); }
template <class A, HasFormula<A> B> Formula differs(A a, B b) { return combine(Op::not_equal, a, b); }
template <class A, HasFormula<A> B> Formula min(A a, B b) { return combine(Op::minimum, a, b); }
template <class A, HasFormula<A> B> Formula max(A a, B b) { return combine(Op::maximum, a, b); }
// clang-format on

inline Formula floor(Formula x) { return x.apply(Op::floor); }
inline Formula ceil(Formula x) { return x.apply(Op::ceil); }
inline Formula sqrt(Formula x) { return x.apply(Op::square_root); }
inline Formula clamp(Formula x, double low, double high) { return min(max(x, low), high); }

/// table[index], with the index kept within the table.
Formula look_up(std::vector<double> table, Formula index);

template <class A, class B>
Formula select(Formula condition, A if_true, B if_false) {
  const NodeId first = condition.lift(if_true).id();
  const NodeId second = condition.lift(if_false).id();
  return {condition.graph(), condition.graph().apply(Op::select, condition.id(), first, second)};
}

}  // namespace tune::expr
