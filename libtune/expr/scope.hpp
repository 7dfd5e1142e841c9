#pragma once

#include <libtune/base/value.hpp>
#include <libtune/expr/expression.hpp>
#include <libtune/expr/syntax.hpp>
#include <libtune/expr/term.hpp>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tune::expr {

/// The names that expressions can use, and the graph that they compile into.
class Scope {
 public:
  /// These throw if the name is taken, or is not one that an expression could use.
  void define(const std::string& name, const Value& value);
  /// The same for many, of which few are going to be used. It may be called only once.
  void define_facts(NamedValues facts);
  /// Compiled on first use, so definitions may come in any order.
  void define(const NamedExpression& definition);
  /// Reserves a parameter's name until `bind` gives it its node.
  void declare(const std::string& name, const SourcePosition& position);
  void bind(const std::string& name, NodeId node);

  /// A name for what the model has worked out.
  void define_node(const std::string& name, NodeId node);

  NodeId compile(const Expression& expression);
  /// These throw if the expression depends on a parameter, or fails.
  Value evaluate(const Expression& expression);
  std::vector<Value> evaluate_list(const Expression& expression);
  /// Compiles the definitions that nothing has used, so that their faults are reported too.
  void check_unused();

  [[nodiscard]] bool is_parameter(const std::string& name) const;
  /// Null unless the name stands for an expression.
  [[nodiscard]] const Expression* definition_of(const std::string& name) const;
  /// Compiles a part of an expression. Throws a TermError, which the caller has to place.
  Term lower(const Syntax& syntax);

  [[nodiscard]] Terms& terms() { return terms_; }
  [[nodiscard]] Graph& graph() { return terms_.graph; }
  [[nodiscard]] const Graph& graph() const { return terms_.graph; }

 private:
  struct Entry {
    std::optional<Term> term{};
    std::optional<Expression> definition{};
    bool in_progress = false;
    bool is_parameter = false;
  };

  Entry& add(const std::string& name, const SourcePosition& position);
  template <class Finish>
  auto lower(const Expression& expression, Finish finish);

  Term lower_kind(const Syntax& syntax);
  Term look_up(const std::string& name);
  [[nodiscard]] Term built_in(const std::string& name) const;
  Term lower_comparison(std::span<const Syntax> chain);
  Term lower_list(const Syntax& syntax);
  std::vector<Term> lower_all(std::span<const Syntax> items);
  void run_clauses(const Syntax& comprehension, std::size_t clause, std::vector<Term>& items);
  [[nodiscard]] std::optional<bool> known_truth(const Term& term) const;

  Terms terms_;
  std::map<std::string, Entry, std::less<>> names_;
  /// Those that start with "device.", as no other name can.
  std::shared_ptr<const NamedValues> device_facts_ = std::make_shared<const NamedValues>();
  std::vector<std::pair<std::string, Term>> loop_variables_;
  std::size_t depth_ = 0;
};

}  // namespace tune::expr
