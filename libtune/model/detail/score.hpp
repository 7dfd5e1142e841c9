#pragma once

#include <libtune/model/inputs.hpp>

#include <string_view>
#include <utility>
#include <vector>

namespace tune::model {

/// A score, and the named parts that explain it.
struct Score {
  Formula total;
  std::vector<std::pair<std::string_view, Formula>> parts;
};

}  // namespace tune::model
