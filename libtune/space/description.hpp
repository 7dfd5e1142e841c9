#pragma once

#include <libtune/base/error.hpp>
#include <libtune/base/value.hpp>
#include <libtune/expr/expression.hpp>

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace tune {

/// What one problem value may be: one of `values` or, without those, a whole number in a range.
struct AllowedValues {
  std::string name{};
  std::vector<Value> values{};
  /// Other spellings, each with the value that it stands for.
  NamedValues aliases{};
  std::int64_t least = INT64_MIN;
  std::int64_t most = INT64_MAX;

  bool operator==(const AllowedValues&) const = default;
};

/// Throws for an unknown name, for text in place of a number, and for a value that is not allowed.
/// A whole float in place of an integer becomes that integer, and an alias its value.
void set_problem_value(NamedValues& problem, const std::vector<AllowedValues>& allowed,
                       const std::string& name, const Value& value);

/// The place and the value that set_problem_value() would give.
std::pair<std::size_t, Value> checked_problem_value(const NamedValues& problem,
                                                    const std::vector<AllowedValues>& allowed,
                                                    const std::string& name, const Value& value);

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
