#include <libtune/expr/divisor.hpp>

#include <map>

namespace tune::expr {
namespace {

// An expression, read as a product of sizes over `divisors`, with any rounding left out.
struct Quotient {
  // One for each division, in the order written.
  std::vector<Term> divisors{};
  // The inverse of the parameters that it is multiplied by.
  Term scale = constant(1.0);

  [[nodiscard]] bool has_division() const { return !divisors.empty(); }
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
      return {.scale = scope_.terms().apply(Op::divide, constant(1.0), value)};
    }
    const Expression* definition = scope_.definition_of(name);
    if (definition == nullptr) return {};
    if (!derived_.contains(name)) derived_.emplace(name, read(parse(*definition)));
    return derived_.at(name);
  }

  Quotient read_operation(const Syntax& left, const std::string& symbol, const Syntax& right) {
    if (symbol == "/" || symbol == "//") {
      Quotient quotient = read(left);
      if (!quotient.has_division()) quotient.divisors.push_back(constant(1.0));
      quotient.divisors.back() = times(quotient.divisors.back(), scope_.lower(right));
      return quotient;
    }
    if (symbol == "*") return product_of(read(left), read(right));
    if (symbol != "+" && symbol != "-") return {};
    // Sums round up, as in (n + tile - 1) // tile and (n - 1) // tile + 1.
    if (Quotient a = read(left); a.has_division()) return a;
    if (Quotient b = read(right); b.has_division()) return b;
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

  Quotient product_of(Quotient a, const Quotient& b) {
    // Derived names can double the number of divisions at each step.
    constexpr std::size_t most_divisors = 3;
    a.scale = times(a.scale, b.scale);
    for (const Term& divisor : b.divisors) {
      if (a.divisors.size() < most_divisors) {
        a.divisors.push_back(divisor);
      } else {
        a.divisors.back() = times(a.divisors.back(), divisor);
      }
    }
    return a;
  }

  Term times(const Term& a, const Term& b) { return scope_.terms().apply(Op::multiply, a, b); }

  Scope& scope_;
  std::map<std::string, Quotient> derived_;
};

}  // namespace

std::vector<NodeId> divisors_of(const Expression& expression, Scope& scope) try {
  Quotient quotient = QuotientReader(scope).read(parse(expression));
  if (!quotient.has_division()) return {};
  Terms& terms = scope.terms();
  quotient.divisors[0] = terms.apply(Op::multiply, quotient.divisors[0], quotient.scale);
  std::vector<NodeId> nodes;
  for (const Term& divisor : quotient.divisors) nodes.push_back(terms.node(divisor));
  return nodes;
} catch (const TermError& error) {
  fail(expression, error.cause);
}

}  // namespace tune::expr
