#pragma once

#include <libtune/occupancy/question.hpp>

#include <string>

namespace tune {

/// From "128", "16x8" or "16,8,1". `what` names the value in an error.
Dimensions parse_dimensions(const std::string& text, const std::string& what);

/// From a number of bytes, "48KiB", or an expression in which `threads` or `block` is the block
/// size.
SharedBytes parse_shared_bytes(const std::string& text, const std::string& what);

}  // namespace tune
