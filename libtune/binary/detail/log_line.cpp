#include <libtune/binary/detail/log_line.hpp>

#include <libtune/base/text.hpp>
#include <libtune/base/value.hpp>

#include <algorithm>

namespace tune::compile {
namespace {

int count_in(std::string_view digits, std::string_view label, const SourcePosition& position) {
  const Value value = parse_value(digits);
  const auto* number = std::get_if<std::int64_t>(&value);
  if (number == nullptr || *number < 0 || *number > INT32_MAX / 4)
    throw Error(position,
                "expected a number beside " + quote(trim(label)) + ", not " + quote(digits));
  return static_cast<int>(*number);
}

}  // namespace

std::string LogLine::after(std::string_view label, std::string_view ends) const {
  const std::size_t start = text.find(label);
  if (start == std::string_view::npos) return "";
  const std::string_view rest = text.substr(start + label.size());
  return std::string(rest.substr(0, rest.find_first_of(ends)));
}

std::optional<int> LogLine::number_before(std::string_view label) const {
  if (!has(label)) return std::nullopt;
  const std::string_view start = text.substr(0, text.find(label));
  return count_in(start.substr(start.find_last_of(" \t>") + 1), label, position);
}

std::optional<int> LogLine::number_after(std::string_view label) const {
  if (!has(label)) return std::nullopt;
  return count_in(after(label), label, position);
}

void fail_unfinished(const CompiledKernel& kernel, const SourcePosition& position,
                     bool another_began) {
  throw Error(position,
              "the report on " + quote(kernel.name()) + " is cut short" +
                  (another_began ? ", or mixed up with another; in a parallel build, keep each "
                                   "compiler's output together (make -O, or Ninja)"
                                 : ""));
}

std::string without_colours(std::string_view line) {
  std::string plain;
  for (std::size_t escape = 0; (escape = line.find("\x1b[")) != std::string_view::npos;) {
    plain += line.substr(0, escape);
    // A sequence ends with its first letter.
    const std::size_t letter =
        std::min(line.find_first_not_of("0123456789;:?", escape + 2), line.size() - 1);
    line.remove_prefix(letter + 1);
  }
  return plain += line;
}

}  // namespace tune::compile
