#include <libtune/expr/expression.hpp>

#include <libtune/base/text.hpp>
#include <libtune/expr/syntax.hpp>

namespace tune {

void require_identifier(const std::string& name, const SourcePosition& position) {
  if (expr::is_identifier(name)) return;
  throw Error(position, quote(name) +
                            " cannot be a name: use letters, digits and '_', with no digit first, "
                            "and no Python keyword");
}

void fail(const Expression& expression, const std::string& cause) {
  const std::string key = expression.key.empty() ? "" : printable(expression.key) + ": ";
  throw Error(expression.position, key + "in " + quote(expression.text) + ": " + cause);
}

}  // namespace tune
