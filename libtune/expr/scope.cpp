#include <libtune/expr/scope.hpp>

#include <libtune/base/text.hpp>
#include <libtune/expr/detail/functions.hpp>

#include <fmt/format.h>

#include <ranges>
#include <utility>

namespace tune::expr {

using Kind = Syntax::Kind;

constexpr std::string_view device_prefix = "device.";

Scope::Entry& Scope::add(const std::string& name, const SourcePosition& position) {
  const auto [entry, added] = names_.try_emplace(name);
  if (!added) throw Error(position, quote(name) + " is defined twice");
  return entry->second;
}

void Scope::define(const std::string& name, const Value& value) {
  add(name, {}).term = constant(value);
}

void Scope::define_facts(NamedValues facts) {
  for (const auto& [name, value] : facts) {
    if (!name.starts_with(device_prefix)) define(name, value);
  }
  device_facts_ = std::make_shared<const NamedValues>(std::move(facts));
}

void Scope::define(const NamedExpression& definition) {
  require_identifier(definition.name, definition.expression.position);
  add(definition.name, definition.expression.position).definition = definition.expression;
}

void Scope::declare(const std::string& name, const SourcePosition& position) {
  require_identifier(name, position);
  add(name, position).is_parameter = true;
}

bool Scope::is_parameter(const std::string& name) const {
  const auto found = names_.find(name);
  return found != names_.end() && found->second.is_parameter;
}

const Expression* Scope::definition_of(const std::string& name) const {
  const auto found = names_.find(name);
  if (found == names_.end() || !found->second.definition) return nullptr;
  return &*found->second.definition;
}

void Scope::define_node(const std::string& name, NodeId node) {
  names_.try_emplace(name);
  bind(name, node);
}

void Scope::bind(const std::string& name, NodeId node) {
  const Node& bound = graph()[node];
  names_.at(name).term = bound.op == Op::constant ? Term(graph().constant_of(bound)) : Term(node);
}

template <class Finish>
auto Scope::lower(const Expression& expression, Finish finish) {
  try {
    return finish(lower(parse(expression)));
  } catch (const TermError& error) {
    fail(expression, error.cause);
  }
}

NodeId Scope::compile(const Expression& expression) {
  return lower(expression, [&](const Term& term) { return terms_.node(term); });
}

Value Scope::evaluate(const Expression& expression) {
  return lower(expression, [](const Term& term) { return require_constant(term); });
}

std::vector<Value> Scope::evaluate_list(const Expression& expression) {
  return lower(expression, [](const Term& term) {
    if (as_list(term) == nullptr) return std::vector{require_constant(term)};
    std::vector<Value> values;
    values.reserve(as_list(term)->items.size());
    for (const Term& item : as_list(term)->items) values.push_back(require_constant(item));
    return values;
  });
}

void Scope::check_unused() {
  for (const auto& [name, entry] : names_) {
    if (!entry.term) look_up(name);
  }
}

Term Scope::built_in(const std::string& name) const {
  if (const Value* fact = find_value(*device_facts_, name)) return constant(*fact);
  // KTT's files spell booleans as C++ does.
  if (name == "True" || name == "true") return constant(true);
  if (name == "False" || name == "false") return constant(false);
  const auto own = std::views::keys(names_);
  std::vector<std::string> known(own.begin(), own.end());
  if (name.starts_with(device_prefix)) {
    known = names_of(*device_facts_);
    std::ranges::sort(known);
    if (known.empty()) throw TermError{quote(name) + " needs a device; give --device"};
  }
  throw TermError{"unknown name " + quote(name) + suggestion(name, known)};
}

Term Scope::look_up(const std::string& name) {
  for (const auto& [variable, term] : loop_variables_ | std::views::reverse) {
    if (variable == name) return term;
  }
  const auto found = names_.find(name);
  if (found == names_.end()) return built_in(name);
  Entry& entry = found->second;
  if (entry.term) return *entry.term;
  if (!entry.definition)
    throw TermError{"a value list cannot depend on the parameter " + quote(name)};
  if (entry.in_progress) throw TermError{quote(name) + " is defined in terms of itself"};
  entry.in_progress = true;
  auto outer_variables = std::exchange(loop_variables_, {});
  Term term = lower(*entry.definition, [](const Term& lowered) { return lowered; });
  loop_variables_ = std::move(outer_variables);
  entry.term = term;
  return term;
}

std::optional<bool> Scope::known_truth(const Term& term) const {
  if (const List* list = as_list(term)) return !list->items.empty();
  const auto* scalar = std::get_if<Scalar>(&term);
  if (scalar == nullptr || scalar->failed()) return std::nullopt;
  return is_true(scalar->value);
}

Term Scope::lower_comparison(std::span<const Syntax> chain) {
  std::vector<Term> links;
  Term left = lower(chain[0]);
  for (std::size_t i = 1; i < chain.size(); i += 2) {
    Term right = lower(chain[i + 1]);
    links.push_back(terms_.binary(chain[i].text(), left, right));
    left = std::move(right);
  }
  Term result = links.front();
  for (const Term& link : std::span(links).subspan(1)) result = terms_.binary("and", result, link);
  return result;
}

std::vector<Term> Scope::lower_all(std::span<const Syntax> items) {
  std::vector<Term> lowered;
  lowered.reserve(items.size());
  for (const Syntax& item : items) lowered.push_back(lower(item));
  return lowered;
}

Term Scope::lower_list(const Syntax& syntax) {
  require_list_size(static_cast<double>(syntax.children.size()));
  if (syntax.children.empty() || syntax.children[0].kind != Kind::pair) {
    return make_list(lower_all(syntax.children));
  }
  List dict;
  for (const Syntax& pair : syntax.children) {
    if (pair.kind != Kind::pair) throw TermError{"each item of a dict needs a key and a value"};
    dict.items.push_back(lower(pair.children[0]));
    dict.values.push_back(lower(pair.children[1]));
  }
  return std::make_shared<const List>(std::move(dict));
}

void Scope::run_clauses(const Syntax& comprehension, std::size_t clause, std::vector<Term>& items) {
  if (clause == comprehension.children.size()) {
    items.push_back(lower(comprehension.children[0]));
    terms_.spend_on_text({&items.back(), 1});
    require_list_size(static_cast<double>(items.size()));
    return;
  }
  const Syntax& current = comprehension.children[clause];
  const Term subject = lower(current.children.back());
  ++depth_;
  if (current.kind == Kind::if_clause) {
    if (is_true(require_constant(subject))) run_clauses(comprehension, clause + 1, items);
  } else {
    for (const Term& item : require_list(subject).items) {
      loop_variables_.emplace_back(current.children[0].text(), item);
      run_clauses(comprehension, clause + 1, items);
      loop_variables_.pop_back();
    }
  }
  --depth_;
}

Term Scope::lower(const Syntax& syntax) {
  // The parser bounds one expression; this bounds a chain of definitions.
  if (++depth_ > 2 * limits::expression_depth) {
    throw TermError{
        fmt::format("definitions nest past the limit of {}", 2 * limits::expression_depth)};
  }
  terms_.spend(1);
  Term term = lower_kind(syntax);
  --depth_;
  return term;
}

Term Scope::lower_kind(const Syntax& syntax) {
  const std::span<const Syntax> parts = syntax.children;
  switch (syntax.kind) {
    case Kind::literal: return constant(syntax.value);
    case Kind::name: return look_up(syntax.text());
    case Kind::unary: return terms_.unary(parts[0].text(), lower(parts[1]));
    case Kind::binary: {
      Term left = lower(parts[0]);
      const std::string_view symbol = parts[1].text();
      if ((symbol == "and" || symbol == "or") && known_truth(left) == (symbol == "or")) return left;
      return terms_.binary(symbol, left, lower(parts[2]));
    }
    case Kind::comparison: return lower_comparison(parts);
    case Kind::conditional: {
      const Term condition = lower(parts[1]);
      if (const auto truth = known_truth(condition)) return lower(parts[*truth ? 0 : 2]);
      const Term if_true = lower(parts[0]);
      return terms_.select(condition, if_true, lower(parts[2]));
    }
    case Kind::call: return call_function(terms_, parts[0].text(), lower_all(parts.subspan(1)));
    case Kind::subscript: {
      const Term container = lower(parts[0]);
      return terms_.subscript(container, lower(parts[1]));
    }
    case Kind::list: return lower_list(syntax);
    case Kind::comprehension: {
      std::vector<Term> items;
      run_clauses(syntax, 1, items);
      return make_list(std::move(items));
    }
    default: throw TermError{"'key: value' belongs in a dict"};
  }
}

}  // namespace tune::expr
