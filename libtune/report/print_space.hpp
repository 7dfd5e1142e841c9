#pragma once

#include <libtune/format/output.hpp>
#include <libtune/space/space.hpp>

#include <functional>
#include <string>

namespace tune {

/// Calls its argument with the value indices of each configuration to print.
using ConfigSource =
    std::function<void(const std::function<void(std::span<const std::uint32_t>)>&)>;

/// As a table, the count is the number alone.
void print_count(Output& out, const std::string& kernel, const Space& space, const Count& valid,
                 Format format);

/// Prints configurations as they come, in constant memory.
void print_configs(Output& out, const std::string& kernel, const Space& space,
                   const ConfigSource& source, Format format);

}  // namespace tune
