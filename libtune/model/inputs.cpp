#include <libtune/model/inputs.hpp>

#include <libtune/expr/divisor.hpp>
#include <libtune/space/network.hpp>

#include <fmt/format.h>

#include <cmath>

namespace tune::model {

Formula Inputs::read(const Expression& expression, const Bounds& bounds) {
  // Far past any real size, and small enough that products of several stay finite.
  constexpr double largest = 1e19;
  const expr::NodeId node = scope_.compile(expression);
  entries_.push_back({expression, node, bounds});
  const Formula raw(scope_.graph(), node);
  const Formula value = raw.apply(expr::Op::or_else, number(1));
  faulty_ =
      max(max(faulty_, raw.apply(expr::Op::failed)), max(value<bounds.least, value> bounds.most));
  if (bounds.whole && !value.range().whole) faulty_ = max(faulty_, differs(value, floor(value)));
  return clamp(bounds.whole ? floor(value) : value, std::max(bounds.least, -largest),
               std::min(bounds.most, largest));
}

std::vector<Formula> Inputs::divisors_of(const Expression& expression) {
  std::vector<Formula> divisors;
  for (const expr::NodeId node : expr::divisors_of(expression, scope_)) {
    const Formula divisor(scope_.graph(), node);
    divisors.push_back(clamp(divisor.apply(expr::Op::or_else, number(1)), 1, 1e12));
  }
  return divisors;
}

void Inputs::fail_on(const Config& config) const {
  for (const auto& [source, node, bounds] : entries_) {
    const expr::Scalar result = scope_.graph().evaluate(node, config.indices());
    if (result.failed()) space::fail_on(source, describe(result.failure), config);
    const auto refuse = [&](const std::string& wanted) {
      space::fail_on(source, fmt::format("must be {}, but is {}", wanted, to_literal(result.value)),
                     config);
    };
    if (is_text(result.value)) refuse("a number");
    const double value = to_number(result.value).value_or(0);
    if (bounds.whole && value != std::floor(value))
      refuse("a whole number (use // or cdiv to divide)");
    if (value < bounds.least) refuse(fmt::format("at least {}", bounds.least));
    if (value > bounds.most) refuse(fmt::format("at most {}", bounds.most));
  }
  throw std::logic_error("no expression fails on " + to_string(config));
}

}  // namespace tune::model
