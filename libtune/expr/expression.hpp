#pragma once

#include <libtune/base/error.hpp>

#include <string>

namespace tune {

/// The text of an expression, and where it was written. It is parsed when it is first needed.
struct Expression {
  std::string text{};
  SourcePosition position{};
  /// The key that holds it, such as "launch.block[0]".
  std::string key{};

  bool operator==(const Expression&) const = default;
};

struct NamedExpression {
  std::string name{};
  Expression expression{};

  bool operator==(const NamedExpression&) const = default;
};

/// Throws unless expressions can refer to something by this name.
void require_identifier(const std::string& name, const SourcePosition& position);

/// Throws an Error that reads "file:line: key: in 'text': cause".
[[noreturn]] void fail(const Expression& expression, const std::string& cause);

}  // namespace tune
