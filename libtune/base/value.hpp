#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tune {

/// The value of a parameter, a problem size or an expression.
using Value = std::variant<bool, std::int64_t, double, std::string>;

struct NamedValue {
  std::string name{};
  Value value{};

  bool operator==(const NamedValue&) const = default;
};

/// Names and values, in the order written.
using NamedValues = std::vector<NamedValue>;

const Value* find_value(const NamedValues& values, std::string_view name);

/// The names of anything that has them.
template <class Named>
std::vector<std::string> names_of(const std::vector<Named>& list) {
  std::vector<std::string> names;
  names.reserve(list.size());
  for (const Named& item : list) names.push_back(item.name);
  return names;
}

inline bool is_text(const Value& value) { return std::holds_alternative<std::string>(value); }

/// The number that a value stands for. Booleans are 0 and 1; text has none.
std::optional<double> to_number(const Value& value);

/// One form for values that Python takes as equal: 1.0 and True both give 1.
Value canonical(const Value& value);

/// As Python's str() writes it: True, 3, 2.0, fp16.
std::string to_string(const Value& value);

/// As it is written in an expression, so with quotes around text.
std::string to_literal(const Value& value);

/// "a=1 b=2".
std::string to_string(const NamedValues& values);

/// Reads what a user typed: a boolean in any letter case, an integer, a finite float, or else text.
Value parse_value(std::string_view text);

}  // namespace tune
