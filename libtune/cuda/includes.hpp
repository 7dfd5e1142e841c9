#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace tune::compile {

/// What is known of some files and of all that they could include under any macros.
struct Sources {
  /// Of their contents, and of where each was found.
  std::string digest{};
  /// Of their contents alone.
  std::string contents_digest{};
  /// A file outside the trusted folders names a header through a macro, which could be any file.
  bool is_incomplete = false;
  /// The text of those with a byte-order mark, which NVRTC refuses, by the name that includes them.
  std::map<std::string, std::string> marked{};
};

Sources scan_sources(const std::vector<std::filesystem::path>& files,
                     const std::vector<std::string>& include_folders,
                     const std::vector<std::string>& trusted);

}  // namespace tune::compile
