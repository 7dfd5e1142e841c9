#pragma once

#include <libtune/base/value.hpp>

#include <string>

namespace tune {

/// A cell, read with '.' or ',' as the decimal mark, and the other or a space between thousands.
/// Text if it is no such number.
Value number_with_mark(std::string cell, char mark);

/// Whether it is a number with either mark.
bool is_csv_number(const std::string& cell);

}  // namespace tune
