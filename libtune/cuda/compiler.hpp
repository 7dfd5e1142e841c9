#pragma once

#include <libtune/base/run.hpp>
#include <libtune/device/architecture.hpp>
#include <libtune/rank/stages.hpp>
#include <libtune/spec/kernel.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace tune {

struct NvrtcOptions {
  /// Processes at once; zero is one for each core.
  int threads = 0;
  /// For each configuration.
  double timeout_s = 120;
  /// The default is in the user's cache folder.
  std::optional<std::string> cache_folder{};
  /// Each compile runs as this command, with one more argument to pass to run_compile_worker().
  std::vector<std::string> worker{"tune", "compile-worker"};
  /// Called with the number of configurations done so far.
  std::function<void(std::size_t)> on_progress{};
  /// Told when the cache cannot be used, which is not an error.
  Notify notify{};
};

/// Whether NVRTC can be found.
bool can_compile();

/// Compiles one source file for one architecture. It may be called from any thread. Throws if NVRTC
/// cannot be found, and says what to install.
Compiler nvrtc_compiler(const SourceDescription& source, const Architecture& architecture,
                        NvrtcOptions options = {});

/// What a worker has to print for the argument that it was given.
std::string run_compile_worker(const std::string& job_file);

}  // namespace tune
