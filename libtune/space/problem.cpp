#include <libtune/space/description.hpp>

#include <libtune/base/error.hpp>
#include <libtune/base/text.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace tune {
namespace {

[[noreturn]] void refuse_value(const std::string& name, const std::string& wanted,
                               const Value& value) {
  throw Error(fmt::format("the problem value {} must be {}, not {}", quote(name), wanted,
                          quote(to_string(value))));
}

Value checked_choice(const AllowedValues& rule, const Value& value) {
  const std::string text = to_string(value);
  std::vector<std::string> choices;
  for (const Value& choice : rule.values) {
    if (canonical(choice) == canonical(value)) return value;
    choices.push_back(to_string(choice));
    if (same_ignoring_case(choices.back(), text)) return choice;
  }
  for (const auto& [alias, choice] : rule.aliases) {
    if (same_ignoring_case(alias, text)) return choice;
  }
  refuse_value(rule.name, "one of " + printable(join(choices)), value);
}

Value checked_range(const AllowedValues& rule, const Value& value) {
  Value number = canonical(value);
  const auto* whole = std::get_if<std::int64_t>(&number);
  if (whole == nullptr || *whole < rule.least || *whole > rule.most)
    refuse_value(rule.name, fmt::format("a whole number from {} to {}", rule.least, rule.most),
                 value);
  return number;
}

}  // namespace

std::pair<std::size_t, Value> checked_problem_value(const NamedValues& problem,
                                                    const std::vector<AllowedValues>& allowed,
                                                    const std::string& name, const Value& value) {
  const auto entry = std::ranges::find(problem, name, &NamedValue::name);
  if (entry == problem.end())
    throw Error(quote(name) + " is not a problem value" + suggestion(name, names_of(problem)));
  if (is_text(value) && !is_text(entry->value)) refuse_value(name, "a number", value);

  Value given = value;
  if (is_text(entry->value)) given = to_string(value);
  if (std::holds_alternative<std::int64_t>(entry->value) && std::holds_alternative<double>(value))
    given = canonical(value);
  const auto rule = std::ranges::find(allowed, name, &AllowedValues::name);
  if (rule != allowed.end())
    given = rule->values.empty() ? checked_range(*rule, given) : checked_choice(*rule, given);
  return {entry - problem.begin(), std::move(given)};
}

void set_problem_value(NamedValues& problem, const std::vector<AllowedValues>& allowed,
                       const std::string& name, const Value& value) {
  auto [place, checked] = checked_problem_value(problem, allowed, name, value);
  problem[place].value = std::move(checked);
}

}  // namespace tune
