#pragma once

#include <libtune/spec/kernel.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace tune {

/// With `space_only`, a spec's launch and resources are not read, so faults in them do not matter.
enum class Sections : std::uint8_t { all, space_only };

/// From a TOML spec, a T1 JSON file or the name of a template; docs/specs.md describes them.
Kernel read_kernel(const std::string& spec, Sections sections = Sections::all);

/// From the text of one. `name` is for messages. Text that imports a file is refused.
Kernel parse_kernel(std::string_view text, const std::string& name = "spec");

/// The built-in specs. These never look at files.
std::vector<std::string> template_names();
std::string_view template_text(const std::string& name);
Kernel read_template(const std::string& name);

}  // namespace tune
