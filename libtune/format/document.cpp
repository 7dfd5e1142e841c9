#include <libtune/format/document.hpp>

#include <libtune/base/limits.hpp>
#include <libtune/base/text.hpp>

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tune {

Field Field::member(const Document& item, std::size_t index) const {
  Field field(item, *file_);
  if (node_->kind == Document::Kind::list) {
    field.path_ = fmt::format(FMT_COMPILE("{}[{}]"), path_, index);
  } else {
    field.path_ =
        path_.empty() ? field.key() : fmt::format(FMT_COMPILE("{}.{}"), path_, field.key());
  }
  return field;
}

void Field::fail(const std::string& cause) const {
  throw Error(position(), path_.empty() ? cause : printable(path_) + ": " + cause);
}

void Field::require(Document::Kind kind) const {
  if (node_->kind == kind) return;
  if (kind == Document::Kind::table) fail("expected a table of keys and values");
  if (kind == Document::Kind::list) fail("expected a list");
  fail("expected a number, a boolean or a string");
}

std::optional<Field> Field::find(std::string_view key) const {
  require(Document::Kind::table);
  // From the back, since the last of JSON's repeated keys is the one that Python reads.
  for (std::size_t i = node_->items.size(); i-- > 0;) {
    if (node_->items[i].key != key) continue;
    if (node_->items[i].kind == Document::Kind::null) break;
    return child(i);
  }
  return std::nullopt;
}

Field Field::at(std::string_view key) const {
  std::optional<Field> field = find(key);
  if (!field) fail("the key " + quote(key) + " is missing");
  return std::move(*field);
}

std::vector<Field> Field::entries() const {
  require(Document::Kind::table);
  std::vector<Field> fields;
  fields.reserve(node_->items.size());
  for (std::size_t i = 0; i < node_->items.size(); ++i) fields.push_back(child(i));
  return fields;
}

std::vector<Field> Field::items() const {
  require(Document::Kind::list);
  std::vector<Field> fields;
  fields.reserve(node_->items.size());
  for (std::size_t i = 0; i < node_->items.size(); ++i) fields.push_back(child(i));
  return fields;
}

std::vector<Field> Field::one_or_more() const {
  return kind() == Document::Kind::list ? items() : std::vector{*this};
}

std::vector<Field> Field::each_of(std::string_view key) const {
  const std::optional<Field> field = find(key);
  return field ? field->one_or_more() : std::vector<Field>();
}

void Field::allow_only(const std::vector<std::string>& keys) const {
  require(Document::Kind::table);
  for (const Document& entry : node_->items) {
    if (std::ranges::find(keys, entry.key) != keys.end()) continue;
    throw Error({*file_, entry.line}, fmt::format("unknown key {}{}{}", quote(entry.key),
                                                  path_.empty() ? "" : " in " + printable(path_),
                                                  suggestion(entry.key, keys)));
  }
}

const Value& Field::value() const {
  require(Document::Kind::scalar);
  const auto* real = std::get_if<double>(&node_->value);
  if (real != nullptr && !std::isfinite(*real)) fail("expected a finite number");
  return node_->value;
}

std::vector<Value> Field::values() const {
  if (node_->items.size() > limits::list_values) {
    fail(fmt::format("the list is past the limit of {} values", limits::list_values));
  }
  std::vector<Value> result;
  for (const Field& item : one_or_more()) result.push_back(item.value());
  return result;
}

NamedValues Field::named_values() const {
  NamedValues named;
  named.reserve(node_->items.size());
  for (const Field& entry : entries()) named.push_back({entry.key(), entry.value()});
  return named;
}

const std::string& Field::text() const {
  if (kind() != Document::Kind::scalar || !is_text(node_->value)) fail("expected a string");
  return std::get<std::string>(node_->value);
}

bool Field::boolean() const {
  if (!std::holds_alternative<bool>(value())) fail("expected true or false");
  return std::get<bool>(node_->value);
}

std::int64_t Field::integer(std::int64_t least, std::int64_t most) const {
  const auto* integer = std::get_if<std::int64_t>(&value());
  if (integer == nullptr || *integer < least || *integer > most) {
    fail(fmt::format("expected a whole number from {} to {}, not {}", least, most,
                     quote(to_string(value()))));
  }
  return *integer;
}

double Field::number() const {
  const std::optional<double> number = to_number(value());
  if (!number) fail("expected a number, not " + quote(text()));
  return *number;
}

}  // namespace tune
