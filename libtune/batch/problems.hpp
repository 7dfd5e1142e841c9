#pragma once

#include <libtune/rank/cover.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace tune {

struct ProblemRow {
  SourcePosition position{};
  WeightedProblem problem{};
  /// If the row is bad: a whole message, with its file and line.
  std::optional<std::string> fault{};
};

/// Streams problems from CSV or JSON Lines. A column or key named `weight` is the weight.
class ProblemReader {
 public:
  /// `known` has the problem values that rows may give, each with a value of its kind. `notify` is
  /// told of columns that are not read.
  ProblemReader(const std::string& path, const Axes& known,
                const std::function<void(const std::string&)>& notify);

  /// If the rest of the file cannot be read, the last row is a fault that says why.
  std::optional<ProblemRow> next();

 private:
  std::function<std::optional<ProblemRow>()> next_;
};

}  // namespace tune
