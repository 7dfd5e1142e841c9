#include <libtune/expr/detail/functions.hpp>

#include <libtune/base/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

namespace tune::expr {
namespace {

using Arguments = std::span<const Term>;

struct Function {
  std::size_t least_arguments;
  std::size_t most_arguments;
  Term (*call)(Terms&, Arguments);
};

template <Op Operation>
Term of_one(Terms& terms, Arguments arguments) {
  return terms.apply(Operation, arguments[0]);
}

template <Op Operation>
Term of_two(Terms& terms, Arguments arguments) {
  return terms.apply(Operation, arguments[0], arguments[1]);
}

template <Op Rounding>
Term rounded(Terms& terms, Arguments arguments) {
  return terms.apply(Op::to_int, terms.apply(Rounding, arguments[0]));
}

template <Op Operation>
Term extreme(Terms& terms, Arguments arguments) {
  const Arguments items = arguments.size() == 1 ? require_list(arguments[0]).items : arguments;
  if (items.empty()) return Scalar{.failure = Failure::no_item};
  Term result = items[0];
  for (const Term& item : items.subspan(1)) result = terms.apply(Operation, result, item);
  return result;
}

template <Op Operation, int Start>
Term accumulated(Terms& terms, Arguments arguments) {
  Term result = constant(Start);
  for (const Term& item : require_list(arguments[0]).items) {
    result = terms.apply(Operation, result, item);
  }
  return result;
}

template <bool Any>
Term quantified(Terms& terms, Arguments arguments) {
  Term result = constant(!Any);
  for (const Term& item : require_list(arguments[0]).items | std::views::reverse) {
    result = Any ? terms.select(item, constant(true), result)
                 : terms.select(item, result, constant(false));
  }
  return result;
}

Term range(Terms& terms, Arguments arguments) {
  const std::int64_t start = arguments.size() > 1 ? require_integer(arguments[0]) : 0;
  const std::int64_t stop = require_integer(arguments[arguments.size() > 1 ? 1 : 0]);
  const std::int64_t step = arguments.size() > 2 ? require_integer(arguments[2]) : 1;
  if (step == 0) throw TermError{"the step of a range cannot be zero"};
  require_list_size((static_cast<double>(stop) - static_cast<double>(start)) /
                    static_cast<double>(step));
  std::vector<Term> items;
  for (std::int64_t value = start; step > 0 ? value < stop : value > stop;) {
    items.push_back(constant(value));
    if (__builtin_add_overflow(value, step, &value)) break;
  }
  terms.spend(items.size());
  return make_list(std::move(items));
}

Term to_list(Terms& terms, Arguments arguments) {
  const List& list = require_list(arguments[0]);
  terms.spend(list.values.size());
  return list.values.empty() ? arguments[0] : make_list(list.items);
}

Term value_or_list(Terms& /*terms*/, Arguments arguments) {
  return as_list(arguments[0]) != nullptr ? arguments[0] : make_list({arguments[0]});
}

Term length(Terms& /*terms*/, Arguments arguments) {
  return constant(static_cast<std::int64_t>(require_list(arguments[0]).items.size()));
}

Term to_bool(Terms& terms, Arguments arguments) {
  return terms.select(arguments[0], constant(true), constant(false));
}

Term round_up(Terms& terms, Arguments arguments) {
  return terms.apply(Op::multiply, of_two<Op::ceil_divide>(terms, arguments), arguments[1]);
}

const std::map<std::string, Function, std::less<>>& functions() {
  static const std::map<std::string, Function, std::less<>> table{
      {"abs", {1, 1, of_one<Op::absolute>}},
      {"all", {1, 1, quantified<false>}},
      {"any", {1, 1, quantified<true>}},
      {"as_list", {1, 1, value_or_list}},
      {"bool", {1, 1, to_bool}},
      {"cdiv", {2, 2, of_two<Op::ceil_divide>}},
      {"ceil", {1, 1, rounded<Op::ceil>}},
      {"float", {1, 1, of_one<Op::to_float>}},
      {"floor", {1, 1, rounded<Op::floor>}},
      {"gcd", {2, 2, of_two<Op::gcd>}},
      {"int", {1, 1, of_one<Op::to_int>}},
      {"len", {1, 1, length}},
      {"list", {1, 1, to_list}},
      {"log2", {1, 1, of_one<Op::log2>}},
      {"max", {1, SIZE_MAX, extreme<Op::maximum>}},
      {"min", {1, SIZE_MAX, extreme<Op::minimum>}},
      {"next_pow2", {1, 1, of_one<Op::next_pow2>}},
      {"pow", {2, 2, of_two<Op::power>}},
      {"prod", {1, 1, accumulated<Op::multiply, 1>}},
      {"range", {1, 3, range}},
      {"round", {1, 1, rounded<Op::round>}},
      {"round_up", {2, 2, round_up}},
      {"sqrt", {1, 1, of_one<Op::square_root>}},
      {"sum", {1, 1, accumulated<Op::add, 0>}},
  };
  return table;
}

}  // namespace

Term call_function(Terms& terms, const std::string& name, Arguments arguments) {
  std::string_view bare = name;
  if (name.starts_with("math.") || name.starts_with("triton."))
    bare.remove_prefix(name.find('.') + 1);
  const auto found = functions().find(bare);
  if (found == functions().end()) {
    const auto names = std::views::keys(functions());
    throw TermError{"unknown function " + quote(name) +
                    suggestion(bare, {names.begin(), names.end()})};
  }
  const Function& function = found->second;
  if (arguments.size() < function.least_arguments || arguments.size() > function.most_arguments) {
    throw TermError{fmt::format("{}() cannot take {} arguments", name, arguments.size())};
  }
  if (name != "math.pow") return function.call(terms, arguments);
  return terms.apply(Op::power, terms.apply(Op::to_float, arguments[0]), arguments[1]);
}

}  // namespace tune::expr
