#pragma once

#include <string_view>

namespace tune {

/// An entry of a list that cmake/embed.cmake writes.
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

}  // namespace tune
