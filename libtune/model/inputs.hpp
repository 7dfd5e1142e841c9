#pragma once

#include <libtune/expr/formula.hpp>
#include <libtune/expr/scope.hpp>
#include <libtune/space/config.hpp>

#include <optional>
#include <vector>

namespace tune::model {

using expr::Formula;

/// The values that an expression of a spec may have.
struct Bounds {
  double least = -1e300;
  double most = 1e300;
  bool whole = true;
};

/// Brings a spec's expressions into the model, and keeps track of where they go wrong.
class Inputs {
 public:
  explicit Inputs(expr::Scope& scope) : scope_(scope), faulty_(number(0)) {}

  /// The formula never fails, and stays within the bounds: where the expression does neither,
  /// `faulty` says so instead.
  Formula read(const Expression& expression, const Bounds& bounds);
  /// What an expression that has been read divides sizes by.
  std::vector<Formula> divisors_of(const Expression& expression);

  [[nodiscard]] Formula number(double value) const {
    return {scope_.graph(), scope_.graph().constant({value})};
  }

  /// Not zero for a configuration on which some expression fails, or misses its bounds.
  [[nodiscard]] Formula faulty() const { return faulty_; }
  /// Throws the Error that names that expression.
  [[noreturn]] void fail_on(const Config& config) const;

 private:
  struct Entry {
    Expression source;
    expr::NodeId node;
    Bounds bounds;
  };

  expr::Scope& scope_;
  std::vector<Entry> entries_;
  Formula faulty_;
};

}  // namespace tune::model
