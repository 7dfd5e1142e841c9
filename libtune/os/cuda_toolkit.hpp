#pragma once

#include <libtune/os/library.hpp>

#include <optional>
#include <string>
#include <vector>

namespace tune::compile {

std::optional<std::string> find_toolkit_program(const std::string& name);

struct Nvrtc {
  Library library;
  std::string file;
  /// Differs between any two builds of it.
  std::string identity;
  /// CUDA's own headers, where they lie beside it.
  std::vector<std::string> include_folders;
};

/// From $TUNE_NVRTC alone if that is set; otherwise from a toolkit or NVIDIA's Python packages.
std::optional<Nvrtc> find_nvrtc();

/// Nothing if that library cannot be loaded.
std::optional<Nvrtc> open_nvrtc(const std::string& name);

}  // namespace tune::compile
