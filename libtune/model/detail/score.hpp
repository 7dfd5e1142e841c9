#pragma once

#include <libtune/model/inputs.hpp>
#include <libtune/model/last_step.hpp>

#include <string_view>
#include <utility>
#include <vector>

namespace tune::model {

/// A score, and the named parts that explain it.
struct Score {
  Formula total;
  std::vector<std::pair<std::string_view, Formula>> parts;
  /// It is never above the total. Over a range of configurations it may have the higher low end.
  std::optional<Formula> floor{};
  /// For a time: the total is that step from this sum.
  std::optional<std::pair<LastStep, Formula>> unfinished{};
  /// A factor that keeps a floor below a total that is equal but for rounding.
  static constexpr double rounding = 1 - 1e-12;
};

}  // namespace tune::model
