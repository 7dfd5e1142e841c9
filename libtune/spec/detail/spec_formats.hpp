#pragma once

#include <libtune/format/document.hpp>
#include <libtune/spec/kernel_record.hpp>
#include <libtune/spec/read_kernel.hpp>

namespace tune::io {

/// By Access::Kind.
inline constexpr std::array access_lists{"global_loads", "global_stores", "shared_loads",
                                         "shared_stores"};

/// A string is the text of an expression; a number or a boolean is an expression too.
Expression expression_of(const Field& field);

/// A list of values, one value, or a string that holds an expression for the list.
Parameter parameter_of(const std::string& name, const Field& values);

/// A path in a spec is relative to that spec.
std::string path_of(const Field& field);

/// Adds what a TOML spec says to `kernel`, replacing entries of the same name.
void apply_toml_spec(const Field& root, Sections sections, Kernel& kernel);

void apply_t1_spec(const Field& root, Sections sections, Kernel& kernel);

}  // namespace tune::io
