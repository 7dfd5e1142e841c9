#pragma once

#include <libtune/core/error.hpp>
#include <libtune/core/value.hpp>
#include <libtune/expr/expression.hpp>

#include <string>
#include <variant>
#include <vector>

namespace tune {

struct Parameter {
  std::string name{};
  /// The values, or an expression that gives them. A repeated value counts once.
  std::variant<std::vector<Value>, Expression> values{};
  SourcePosition position{};

  bool operator==(const Parameter&) const = default;
};

/// Given rows, which stand in for the value lists of the parameters that they name.
struct Rows {
  std::vector<std::string> names{};
  /// A column for each name, all of one length.
  std::vector<std::vector<Value>> columns{};

  bool operator==(const Rows&) const = default;
};

/// A constrained space of configurations, as it was written.
struct SpaceDescription {
  NamedValues problem{};
  std::vector<Parameter> parameters{};
  std::vector<NamedExpression> derived{};
  std::vector<Expression> constraints{};
  /// Without names, every parameter ranges over its own list.
  Rows only{};

  bool operator==(const SpaceDescription&) const = default;
};

/// Throws for an unknown name, or for text in place of a number.
void set_problem_value(NamedValues& problem, const std::string& name, const Value& value);

/// Overrides a problem value, or pins a parameter to one value. Throws for any other name.
void set_value(SpaceDescription& space, const std::string& name, const Value& value);

/// Applies "name=value" as typed on a command line. A number may be an expression, such as 2**20,
/// and a parameter may be given several values: "a,b,c" or "range(1, 9)".
void set_value(SpaceDescription& space, const std::string& assignment);

/// A constraint that keeps a parameter to these values. Unlike a new list, it also narrows given
/// rows, and leaves each value at its index.
Expression one_of(const std::string& parameter, const std::vector<Value>& values);

/// The values that "a,b,c" or an expression such as "range(1, 9)" stands for.
Parameter parse_parameter(const std::string& name, const std::string& values);

}  // namespace tune
