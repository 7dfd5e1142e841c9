#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace tune::compile {

/// A digest of some files, of all that they could include under any macros, and of where each was
/// found. Nothing if a file outside `trusted` names a header through a macro, since that could be
/// any file.
std::optional<std::string> digest_with_includes(const std::vector<std::filesystem::path>& files,
                                                const std::vector<std::string>& include_folders,
                                                const std::vector<std::string>& trusted);

}  // namespace tune::compile
