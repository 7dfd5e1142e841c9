#include <libtune/space/description.hpp>

#include <libtune/base/text.hpp>
#include <libtune/expr/scope.hpp>

#include <algorithm>

namespace tune {

namespace {

// Rows stand in for a parameter's list, so an overridden list has to narrow them as a constraint.
void narrow_rows(SpaceDescription& space, const Parameter& parameter) {
  if (!parameter.is_overridden || std::ranges::count(space.only.names, parameter.name) == 0) return;
  if (const auto* list = std::get_if<Expression>(&parameter.values)) {
    space.constraints.push_back(
        {.text = parameter.name + " in as_list(" + list->text + ")", .key = parameter.name});
  } else {
    space.constraints.push_back(one_of(parameter.name, std::get<0>(parameter.values)));
  }
}

}  // namespace

void set_rows(SpaceDescription& space, Rows rows) {
  space.only = std::move(rows);
  for (const Parameter& parameter : space.parameters) narrow_rows(space, parameter);
}

bool set_values(SpaceDescription& space, Parameter parameter) {
  const auto old = std::ranges::find(space.parameters, parameter.name, &Parameter::name);
  if (old == space.parameters.end()) return false;
  parameter.is_overridden = true;
  narrow_rows(space, parameter);
  *old = std::move(parameter);
  return true;
}

void set_value(SpaceDescription& space, const std::string& name, const Value& value) {
  if (find_value(space.problem, name) != nullptr)
    return set_problem_value(space.problem, space.allowed, name, value);
  if (set_values(space, {name, std::vector{value}})) return;
  std::vector<std::string> known = names_of(space.problem);
  for (const Parameter& parameter : space.parameters) known.push_back(parameter.name);
  throw Error(quote(name) + " is neither a problem value nor a parameter" +
              suggestion(name, known));
}

Expression one_of(const std::string& parameter, const std::vector<Value>& values) {
  std::vector<std::string> literals;
  for (const Value& value : values) literals.push_back(to_literal(value));
  return {parameter + " in [" + join(literals) + "]"};
}

Parameter parse_parameter(const std::string& name, const std::string& values) {
  if (values.find_first_of("([*") != std::string::npos) {
    return {name, Expression{.text = values, .key = name}};
  }
  std::vector<Value> list;
  for (const std::string& part : split(values, ",")) list.push_back(parse_value(part));
  return {name, std::move(list)};
}

void set_value(SpaceDescription& space, const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  const std::string name(trim(std::string_view(assignment).substr(0, equals)));
  const std::string text(
      equals == std::string::npos ? "" : trim(std::string_view(assignment).substr(equals + 1)));
  if (text.empty()) throw Error("expected name=value, not " + quote(assignment));
  if (set_values(space, parse_parameter(name, text))) return;
  const Value* old = find_value(space.problem, name);
  Value value = old != nullptr && is_text(*old) ? text : parse_value(text);
  if (old != nullptr && !is_text(*old) && is_text(value) &&
      text.find_first_of("*+-/<(") != std::string::npos) {
    value = expr::Scope().evaluate({.text = text, .key = name});
  }
  set_value(space, name, value);
}

}  // namespace tune
