#pragma once

#include <libtune/base/text.hpp>
#include <libtune/base/value.hpp>

#include <concepts>
#include <string>
#include <vector>

namespace tune {

std::string toml_scalar(const Value& value);

/// A scalar, an optional that is set, named values or a list, as it is written after "key = ".
template <class T>
std::string toml_text(const T& item) {
  if constexpr (std::convertible_to<T, Value>) {
    return toml_scalar(item);
  } else if constexpr (std::same_as<T, NamedValue>) {
    return item.name + " = " + toml_scalar(item.value);
  } else if constexpr (requires { item.has_value(); }) {
    return toml_text(item.value());
  } else {
    std::vector<std::string> parts;
    for (const auto& element : item) parts.push_back(toml_text(element));
    return std::same_as<T, NamedValues> ? "{ " + join(parts) + " }" : "[" + join(parts) + "]";
  }
}

}  // namespace tune
