#include <libtune/occupancy/launch_text.hpp>

#include <libtune/base/text.hpp>
#include <libtune/expr/scope.hpp>

#include <cmath>

namespace tune {

Dimensions parse_dimensions(const std::string& text, const std::string& what) {
  const std::vector<std::string> parts = split(lower_case(text), "x,");
  Dimensions dimensions = one_by_one;
  for (std::size_t i = 0; i < std::max<std::size_t>(parts.size(), 1); ++i) {
    const Value value = i < parts.size() ? parse_value(parts[i]) : Value(0);
    const auto* size = std::get_if<std::int64_t>(&value);
    if (i >= dimensions.size() || size == nullptr || *size < 1 || parts[i].starts_with('0')) {
      throw Error(what + " must be one to three positive whole numbers, such as 128 or 16x8, not " +
                  quote(text));
    }
    dimensions[i] = *size;
  }
  return dimensions;
}

SharedBytes parse_shared_bytes(const std::string& text, const std::string& what) {
  Expression expression{.text = text, .key = what};
  for (const std::string_view unit : {"k", "kb", "kib"}) {
    const std::string number = text.substr(0, text.size() - std::min(unit.size(), text.size()));
    if (lower_case(text).ends_with(unit) && !is_text(parse_value(trim(number))))
      expression.text = number + " * 1024";
  }
  return [expression](int threads) {
    expr::Scope scope;
    for (const char* name : {"threads", "block", "block_size"}) scope.define(name, threads);
    const double bytes = to_number(scope.evaluate(expression)).value_or(-1);
    if (bytes < 0 || bytes != std::floor(bytes))
      fail(expression, "it must be a whole number of bytes, zero or more");
    return static_cast<int>(std::min<double>(bytes, INT32_MAX));
  };
}

}  // namespace tune
