#pragma once

#include <libtune/core/error.hpp>
#include <libtune/core/value.hpp>
#include <libtune/expr/expression.hpp>
#include <libtune/space/problem.hpp>

#include <string>
#include <variant>
#include <vector>

namespace tune {

struct Parameter {
  std::string name{};
  /// The values, or an expression that gives them. A repeated value counts once.
  std::variant<std::vector<Value>, Expression> values{};
  SourcePosition position{};
  /// The user has overridden the list, which then narrows given rows too.
  bool is_overridden = false;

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
  std::vector<AllowedValues> allowed{};

  bool operator==(const SpaceDescription&) const = default;
};

/// Makes these the given rows. Those with a value outside an overridden list are rejected.
void set_rows(SpaceDescription& space, Rows rows);

/// Overrides the list of the parameter of that name, if there is one.
bool set_values(SpaceDescription& space, Parameter parameter);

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
