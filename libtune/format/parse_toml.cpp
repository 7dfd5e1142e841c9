#include <libtune/format/document.hpp>

#include <libtune/base/limits.hpp>
#include <libtune/base/text.hpp>
#include <libtune/os/text_file.hpp>

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>

namespace tune {
namespace {

[[noreturn]] void fail_too_deep(const SourcePosition& position) {
  throw Error(position, fmt::format("nesting is past the limit of {}", limits::document_depth));
}

// The position of the last character of the string or comment that starts at `start`.
std::size_t skip_literal(std::string_view text, std::size_t start) {
  const char opener = text[start];
  if (opener == '#') return std::min(text.find('\n', start), text.size()) - 1;
  const std::string triple(3, opener);
  const std::size_t width = text.substr(start).starts_with(triple) ? 3 : 1;
  for (std::size_t i = start + width; i < text.size(); ++i) {
    if (opener == '"' && text[i] == '\\') {
      ++i;
    } else if (text.substr(i, width) == text.substr(start, width)) {
      return width == 1 ? i : std::min(text.find_first_not_of(opener, i), text.size()) - 1;
    }
  }
  return text.size();
}

// toml++ limits nested brackets but not dotted keys, and overflows the stack on a.a.a...
void refuse_deep_keys(std::string_view text, const std::string& file) {
  std::size_t dots = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"' || c == '\'' || c == '#') i = skip_literal(text, i);
    if (c == ',' || c == '=' || c == '\n') dots = 0;
    if (c == '.' && ++dots > limits::document_depth) {
      fail_too_deep({file, 1 + static_cast<int>(std::ranges::count(text.substr(0, i), '\n'))});
    }
  }
}

Document convert(const toml::node& node, const std::string& file, std::size_t depth) {
  Document result{.kind = Document::Kind::scalar,
                  .line = static_cast<int>(node.source().begin.line)};
  if (depth > limits::document_depth) fail_too_deep({file, result.line});
  if (const toml::table* table = node.as_table()) {
    result.kind = Document::Kind::table;
    // toml++ iterates alphabetically; the order of parameters is part of a spec.
    std::vector<std::pair<const toml::key*, const toml::node*>> entries;
    for (const auto& [key, value] : *table) entries.emplace_back(&key, &value);
    std::ranges::sort(entries, [](const auto& a, const auto& b) {
      return a.first->source().begin < b.first->source().begin;
    });
    for (const auto& [key, value] : entries) {
      result.items.push_back(convert(*value, file, depth + 1));
      result.items.back().key = key->str();
    }
  } else if (const toml::array* array = node.as_array()) {
    result.kind = Document::Kind::list;
    for (const toml::node& item : *array) result.items.push_back(convert(item, file, depth + 1));
  } else if (node.is_string()) {
    result.value = node.as_string()->get();
  } else if (node.is_integer()) {
    result.value = node.as_integer()->get();
  } else if (node.is_floating_point()) {
    result.value = node.as_floating_point()->get();
  } else if (node.is_boolean()) {
    result.value = node.as_boolean()->get();
  } else {
    throw Error({file, result.line}, "dates and times are not values here; put it in quotes");
  }
  return result;
}

}  // namespace

Document parse_toml(std::string_view text, const std::string& file) {
  require_text(text, file);
  refuse_deep_keys(text, file);
  try {
    return convert(toml::parse(text), file, 0);
  } catch (const toml::parse_error& error) {
    throw Error({file, static_cast<int>(error.source().begin.line)},
                "invalid TOML: " + printable(error.description()));
  }
}

}  // namespace tune
