#pragma once

#include <libtune/base/value.hpp>
#include <libtune/expr/expression.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace tune::expr {

/// A parsed expression. The comments give each kind's children.
struct Syntax {
  enum class Kind : std::uint8_t {
    literal,
    name,           // may be dotted
    symbol,         // an operator
    unary,          // symbol, operand
    binary,         // left, symbol, right
    comparison,     // first, then symbol and operand for each link of the chain
    conditional,    // if true, condition, if false
    call,           // name, arguments
    subscript,      // container, index
    list,           // items; also a tuple, a set or, if the items are pairs, a dict
    pair,           // key, value
    comprehension,  // item, clauses
    for_clause,     // name, iterable
    if_clause,      // condition
  };

  Kind kind = Kind::literal;
  std::uint32_t depth = 1;
  Value value{};  // a literal, or the text of a name or symbol
  std::vector<Syntax> children{};

  [[nodiscard]] const std::string& text() const { return std::get<std::string>(value); }
};

Syntax parse(const Expression& expression);

/// Whether expressions can refer to something by this name.
bool is_identifier(const std::string& name);

}  // namespace tune::expr
