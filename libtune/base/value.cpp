#include <libtune/base/value.hpp>

#include <libtune/base/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace tune {
namespace {

template <class Number>
std::optional<Number> parse_all(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace

const Value* find_value(const NamedValues& values, std::string_view name) {
  const auto found = std::ranges::find(values, name, &NamedValue::name);
  return found == values.end() ? nullptr : &found->value;
}

std::optional<double> to_number(const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1.0 : 0.0;
  return std::nullopt;
}

Value canonical(const Value& value) {
  const std::optional<double> number = to_number(value);
  if (!number || std::holds_alternative<std::int64_t>(value)) return value;
  const bool is_whole = *number == std::floor(*number) && std::abs(*number) < 0x1p63;
  return is_whole ? Value(static_cast<std::int64_t>(*number)) : value;
}

std::string to_string(const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return std::to_string(*integer);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "True" : "False";
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  const std::string real = fmt::to_string(std::get<double>(value));
  return real.find_first_of(".en") == std::string::npos ? real + ".0" : real;
}

std::string to_literal(const Value& value) {
  if (!is_text(value)) return to_string(value);
  std::string literal = "'";
  for (const char c : std::get<std::string>(value)) {
    if (c == '\'' || c == '\\' || c == '\n') literal += '\\';
    literal += c == '\n' ? 'n' : c;
  }
  return literal + "'";
}

std::string to_string(const NamedValues& values) {
  std::string text;
  for (const auto& [name, value] : values) {
    text += (text.empty() ? "" : " ") + name + "=" + to_string(value);
  }
  return text;
}

Value parse_value(std::string_view text) {
  const std::string_view digits = text.starts_with('+') ? text.substr(1) : text;
  if (const auto integer = parse_all<std::int64_t>(digits)) return *integer;
  if (const auto real = parse_all<double>(digits); real && std::isfinite(*real)) return *real;
  if (same_ignoring_case(text, "true")) return true;
  if (same_ignoring_case(text, "false")) return false;
  return std::string(text);
}

}  // namespace tune
