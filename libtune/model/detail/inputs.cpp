#include <libtune/model/detail/inputs.hpp>

#include <libtune/expr/detail/divisor.hpp>
#include <libtune/space/detail/network.hpp>

#include <fmt/format.h>

#include <cmath>

namespace tune::model {

Formula Inputs::read(const Expression& expression, const Demand& demand) {
  // Far past any real size, and small enough that products of several stay finite.
  constexpr double largest = 1e19;
  const expr::NodeId node = scope_.compile(expression);
  entries_.push_back({expression, node, demand});
  const Formula raw(scope_.graph(), node);
  const Formula value = raw.apply(expr::Op::or_else, number(1));
  faulty_ =
      max(max(faulty_, raw.apply(expr::Op::failed)), max(value<demand.least, value> demand.most));
  if (demand.whole && !value.facts().whole) faulty_ = max(faulty_, differs(value, floor(value)));
  return clamp(demand.whole ? floor(value) : value, std::max(demand.least, -largest),
               std::min(demand.most, largest));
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
  for (const auto& [source, node, demand] : entries_) {
    const expr::Scalar result = scope_.graph().evaluate(node, config.indices());
    if (result.failed()) space::fail_on(source, describe(result.failure), config);
    const auto refuse = [&](const std::string& wanted) {
      space::fail_on(source, fmt::format("must be {}, but is {}", wanted, to_literal(result.value)),
                     config);
    };
    if (is_text(result.value)) refuse("a number");
    const double value = to_number(result.value).value_or(0);
    if (demand.whole && value != std::floor(value))
      refuse("a whole number (use // or cdiv to divide)");
    if (value < demand.least) refuse(fmt::format("at least {}", demand.least));
    if (value > demand.most) refuse(fmt::format("at most {}", demand.most));
  }
  throw std::logic_error("no expression fails on " + to_string(config));
}

}  // namespace tune::model
