#include <libtune/expr/detail/divisor.hpp>

#include <map>

namespace tune::expr {
namespace {

// An expression, read as a size over `divisor`, with any rounding left out.
struct Quotient {
  Term divisor = constant(1.0);
  bool has_division = false;
};

class QuotientReader {
 public:
  explicit QuotientReader(Scope& scope) : scope_(scope) {}

  Quotient read(const Syntax& syntax) {
    const std::vector<Syntax>& parts = syntax.children;
    switch (syntax.kind) {
      case Syntax::Kind::name: return read_name(syntax.text());
      case Syntax::Kind::binary: return read_operation(parts[0], parts[1].text(), parts[2]);
      case Syntax::Kind::call: return read_call(parts[0].text(), std::span(parts).subspan(1));
      default: return {};
    }
  }

 private:
  Quotient read_name(const std::string& name) {
    if (scope_.is_parameter(name)) {
      const Term value = scope_.lower(Syntax{.kind = Syntax::Kind::name, .value = name});
      return {scope_.terms().apply(Op::divide, constant(1.0), value)};
    }
    const Expression* definition = scope_.definition_of(name);
    if (definition == nullptr) return {};
    if (!derived_.contains(name)) derived_.emplace(name, read(parse(*definition)));
    return derived_.at(name);
  }

  Quotient read_operation(const Syntax& left, const std::string& symbol, const Syntax& right) {
    Terms& terms = scope_.terms();
    if (symbol == "/" || symbol == "//")
      return {terms.apply(Op::multiply, read(left).divisor, scope_.lower(right)), true};
    if (symbol == "*") {
      const Quotient a = read(left);
      const Quotient b = read(right);
      return {terms.apply(Op::multiply, a.divisor, b.divisor), a.has_division || b.has_division};
    }
    if (symbol != "+" && symbol != "-") return {};
    // Sums round up, as in (n + tile - 1) // tile and (n - 1) // tile + 1.
    if (Quotient a = read(left); a.has_division) return a;
    if (Quotient b = read(right); b.has_division) return b;
    return {};
  }

  Quotient read_call(const std::string& function, std::span<const Syntax> arguments) {
    const std::string bare = function.substr(function.find('.') + 1);
    if (bare == "cdiv") return read_operation(arguments[0], "/", arguments[1]);
    // As in max(1, n // tile).
    if (bare == "max" && arguments.size() == 2)
      return read_operation(arguments[0], "+", arguments[1]);
    for (const char* rounding : {"ceil", "floor", "int", "float", "round", "round_up"}) {
      if (bare == rounding) return read(arguments[0]);
    }
    return {};
  }

  Scope& scope_;
  std::map<std::string, Quotient> derived_;
};

}  // namespace

std::optional<NodeId> divisor_of(const Expression& expression, Scope& scope) try {
  const Quotient quotient = QuotientReader(scope).read(parse(expression));
  if (!quotient.has_division) return std::nullopt;
  return scope.terms().node(quotient.divisor);
} catch (const TermError& error) {
  fail(expression, error.cause);
}

}  // namespace tune::expr
