#pragma once

#include <libtune/expr/graph.hpp>

#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace tune::expr {

struct List;

/// What an expression stands for while it is being compiled. Lists exist only at that time.
using Term = std::variant<Scalar, NodeId, std::shared_ptr<const List>>;

struct List {
  std::vector<Term> items{};   // a dict's keys
  std::vector<Term> values{};  // empty unless this is a dict
};

/// A fault in an expression. The scope that catches it adds the file, the line and the text.
struct TermError {
  std::string cause;
};

/// Python's operators, over terms. Constants are folded without touching the graph.
class Terms {
 public:
  Graph graph;

  NodeId node(const Term& term);
  Term apply(Op op, const Term& a);
  Term apply(Op op, const Term& a, const Term& b);
  Term select(const Term& condition, const Term& if_true, const Term& if_false);

  Term unary(std::string_view symbol, const Term& a);
  Term binary(std::string_view symbol, const Term& a, const Term& b);
  Term subscript(const Term& container, const Term& key);

  /// Counts work towards the limit, so that no short expression can run for long.
  void spend(std::size_t steps);
  void spend_on_text(std::span<const Term> copied);

 private:
  Term from_node(NodeId id);
  Term contains(const Term& container, const Term& item);
  Term on_lists(std::string_view symbol, const Term& a, const Term& b);
  Term failing_with(const List& list, Term result);

  std::size_t steps_ = 0;
};

Term constant(Value value);
Term make_list(std::vector<Term> items);
/// Null if the term is not a list.
const List* as_list(const Term& term);
/// These throw a TermError for a term of another kind.
const List& require_list(const Term& term);
const Value& require_constant(const Term& term);
std::int64_t require_integer(const Term& term);
void require_list_size(double size);

}  // namespace tune::expr
