#include <libtune/expr/term.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

namespace tune::expr {

Term constant(Value value) { return Scalar{std::move(value)}; }

Term make_list(std::vector<Term> items) {
  return std::make_shared<const List>(List{std::move(items)});
}

const List* as_list(const Term& term) {
  const auto* list = std::get_if<std::shared_ptr<const List>>(&term);
  return list != nullptr ? list->get() : nullptr;
}

const List& require_list(const Term& term) {
  const List* list = as_list(term);
  if (list == nullptr) throw TermError{"a list is needed where there is a single value"};
  return *list;
}

const Value& require_constant(const Term& term) {
  if (as_list(term) != nullptr) throw TermError{"a single value is needed where there is a list"};
  const auto* scalar = std::get_if<Scalar>(&term);
  if (scalar == nullptr) throw TermError{"this cannot depend on a parameter"};
  if (scalar->failed()) throw TermError{std::string("it ") + describe(scalar->failure)};
  return scalar->value;
}

std::int64_t require_integer(const Term& term) {
  const Value& value = require_constant(term);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return *integer;
  throw TermError{"an integer is needed, not " + to_literal(value)};
}

void require_list_size(double size) {
  if (size > static_cast<double>(limits::list_values)) {
    throw TermError{fmt::format("the list is past the limit of {} values", limits::list_values)};
  }
}

void Terms::spend(std::size_t steps) {
  steps_ += steps;
  if (steps_ > limits::expression_steps) {
    throw TermError{fmt::format("building the lists is past the limit of {} steps in all",
                                limits::expression_steps)};
  }
}

void Terms::spend_on_text(std::span<const Term> copied) {
  // A step is otherwise worth about this much memory.
  constexpr std::size_t bytes_in_a_step = 32;
  std::size_t bytes = 0;
  for (const Term& term : copied) {
    const auto* scalar = std::get_if<Scalar>(&term);
    if (scalar != nullptr && is_text(scalar->value))
      bytes += std::get<std::string>(scalar->value).size();
  }
  spend(bytes / bytes_in_a_step);
}

NodeId Terms::node(const Term& term) {
  if (const auto* id = std::get_if<NodeId>(&term)) return *id;
  if (const auto* scalar = std::get_if<Scalar>(&term)) return graph.constant(*scalar);
  throw TermError{"a single value is needed where there is a list"};
}

Term Terms::from_node(NodeId id) {
  return graph[id].op == Op::constant ? Term(graph.constant_of(graph[id])) : Term(id);
}

Term Terms::apply(Op op, const Term& a) {
  spend(1);
  if (const auto* x = std::get_if<Scalar>(&a)) return expr::apply(op, *x, *x, *x);
  return from_node(graph.apply(op, node(a)));
}

Term Terms::apply(Op op, const Term& a, const Term& b) {
  spend(1);
  const auto* x = std::get_if<Scalar>(&a);
  const auto* y = std::get_if<Scalar>(&b);
  if (x != nullptr && y != nullptr) return expr::apply(op, *x, *y, *y);
  const NodeId left = node(a);
  return from_node(graph.apply(op, left, node(b)));
}

Term Terms::select(const Term& condition, const Term& if_true, const Term& if_false) {
  spend(1);
  if (const List* list = as_list(condition)) return list->items.empty() ? if_false : if_true;
  if (const auto* known = std::get_if<Scalar>(&condition)) {
    return known->failed() ? condition : is_true(known->value) ? if_true : if_false;
  }
  const NodeId first = node(if_true);
  return from_node(graph.apply(Op::select, std::get<NodeId>(condition), first, node(if_false)));
}

Term Terms::unary(std::string_view symbol, const Term& a) {
  if (symbol == "not") return select(a, constant(false), constant(true));
  if (symbol == "~") return apply(Op::bit_xor, a, constant(-1));
  return apply(Op::multiply, a, constant(symbol == "-" ? -1 : 1));
}

// Python builds a whole list before it looks into it, so any item's failure is the result's.
Term Terms::failing_with(const List& list, Term result) {
  for (const auto* items : {&list.items, &list.values}) {
    for (const Term& item : *items) {
      if (as_list(item) != nullptr) continue;
      const Term failed = apply(Op::failed, item);
      if (as_list(result) == nullptr) result = select(failed, item, result);
    }
  }
  return result;
}

Term Terms::contains(const Term& container, const Term& item) {
  const List* list = as_list(container);
  if (list == nullptr) return apply(Op::substring, item, container);
  Term found = select(item, constant(false), constant(false));  // fails if the item does
  for (const Term& candidate : list->items) {
    found = apply(Op::maximum, found, apply(Op::equal, item, candidate));
  }
  return failing_with(*list, found);
}

Term Terms::on_lists(std::string_view symbol, const Term& a, const Term& b) {
  std::vector<const List*> parts;
  if (symbol == "+") {
    parts = {&require_list(a), &require_list(b)};
  } else if (symbol == "*") {
    const bool list_first = as_list(a) != nullptr;
    const std::int64_t times = std::max<std::int64_t>(0, require_integer(list_first ? b : a));
    require_list_size(static_cast<double>(times));
    parts.assign(static_cast<std::size_t>(times), as_list(list_first ? a : b));
  } else {
    throw TermError{fmt::format("'{}' does not work on lists", symbol)};
  }
  // All is paid for before any of it is made.
  std::size_t size = 0;
  for (const List* part : parts) {
    size += part->items.size();
    require_list_size(static_cast<double>(size));
    spend(1 + part->items.size());
    spend_on_text(part->items);
  }
  std::vector<Term> items;
  items.reserve(size);
  for (const List* part : parts) items.insert(items.end(), part->items.begin(), part->items.end());
  return make_list(std::move(items));
}

Term Terms::binary(std::string_view symbol, const Term& a, const Term& b) {
  constexpr auto operators =
      std::to_array<std::pair<std::string_view, Op>>({{"*", Op::multiply},
                                                      {"+", Op::add},
                                                      {"-", Op::subtract},
                                                      {"/", Op::divide},
                                                      {"//", Op::floor_divide},
                                                      {"%", Op::modulo},
                                                      {"<", Op::less},
                                                      {"<=", Op::less_equal},
                                                      {">", Op::less},
                                                      {">=", Op::less_equal},
                                                      {"==", Op::equal},
                                                      {"!=", Op::not_equal},
                                                      {"**", Op::power},
                                                      {"&", Op::bit_and},
                                                      {"|", Op::bit_or},
                                                      {"^", Op::bit_xor},
                                                      {"<<", Op::shift_left},
                                                      {">>", Op::shift_right}});
  if (symbol == "and") return select(a, b, a);
  if (symbol == "or") return select(a, a, b);
  if (symbol == "in") return contains(b, a);
  if (symbol.starts_with("not")) return unary("not", contains(b, a));
  if (as_list(a) != nullptr || as_list(b) != nullptr) return on_lists(symbol, a, b);
  const Op op =
      std::ranges::find(operators, symbol, &std::pair<std::string_view, Op>::first)->second;
  return symbol == ">" || symbol == ">=" ? apply(op, b, a) : apply(op, a, b);
}

Term Terms::subscript(const Term& container, const Term& key) {
  const List& list = require_list(container);
  const bool dict = !list.values.empty();
  const auto size = static_cast<std::int64_t>(list.items.size());
  // `| 0` fails for a float, as an index does in Python; the sign selects counting from the end.
  Term wanted = dict ? key : apply(Op::bit_or, key, constant(0));
  if (!dict) {
    wanted = select(apply(Op::less, wanted, constant(0)), apply(Op::add, wanted, constant(size)),
                    wanted);
  }
  Term result = Scalar{.failure = Failure::no_item};
  for (std::size_t i = 0; i < list.items.size(); ++i) {
    const Term candidate = dict ? list.items[i] : constant(static_cast<std::int64_t>(i));
    result =
        select(apply(Op::equal, wanted, candidate), dict ? list.values[i] : list.items[i], result);
  }
  const auto* known = std::get_if<Scalar>(&key);
  const auto* found = std::get_if<Scalar>(&result);
  if (dict && known != nullptr && is_text(known->value) && found != nullptr &&
      found->failure == Failure::no_item) {
    throw TermError{to_literal(known->value) + " is not one of the keys"};
  }
  return failing_with(list, result);
}

}  // namespace tune::expr
