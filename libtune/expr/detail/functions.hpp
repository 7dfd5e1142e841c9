#pragma once

#include <libtune/expr/term.hpp>

#include <span>
#include <string>

namespace tune::expr {

/// Calls a built-in function. Names may have Python's "math." or Triton's "triton." before them.
Term call_function(Terms& terms, const std::string& name, std::span<const Term> arguments);

}  // namespace tune::expr
