#include <libtune/space/description.hpp>

#include <libtune/core/text.hpp>
#include <libtune/expr/detail/scope.hpp>

#include <algorithm>

namespace tune {

void set_problem_value(NamedValues& problem, const std::string& name, const Value& value) {
  const auto entry = std::ranges::find(problem, name, &NamedValue::name);
  if (entry == problem.end()) {
    std::vector<std::string> known;
    for (const NamedValue& other : problem) known.push_back(other.name);
    throw Error(quote(name) + " is not a problem value" + suggestion(name, known));
  }
  if (is_text(value) && !is_text(entry->value)) {
    throw Error("the problem value " + quote(name) + " is a number, not " +
                quote(to_string(value)));
  }
  entry->value = is_text(entry->value) ? to_string(value) : value;
}

void set_value(SpaceDescription& space, const std::string& name, const Value& value) {
  if (find_value(space.problem, name) != nullptr)
    return set_problem_value(space.problem, name, value);
  std::vector<std::string> known;
  for (const NamedValue& entry : space.problem) known.push_back(entry.name);
  for (Parameter& parameter : space.parameters) {
    known.push_back(parameter.name);
    if (parameter.name != name) continue;
    parameter.values = std::vector{value};
    return;
  }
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
  const auto parameter = std::ranges::find(space.parameters, name, &Parameter::name);
  if (parameter != space.parameters.end()) {
    *parameter = parse_parameter(name, text);
    return;
  }
  const Value* old = find_value(space.problem, name);
  Value value = old != nullptr && is_text(*old) ? text : parse_value(text);
  if (old != nullptr && !is_text(*old) && is_text(value) &&
      text.find_first_of("*+-/<(") != std::string::npos) {
    value = expr::Scope().evaluate({.text = text, .key = name});
  }
  set_value(space, name, value);
}

}  // namespace tune
