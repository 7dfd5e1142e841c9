#pragma once

#include <libtune/binary/compiled_kernel.hpp>
#include <libtune/spec/kernel.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tune {

struct CompileOptions {
  /// The most configurations to compile. Those found in the cache count, so that a second run gives
  /// the same answer as the first.
  std::size_t budget = 30;
  /// Processes at once; zero is one for each core.
  int threads = 0;
  /// For each configuration.
  double timeout_s = 120;
  /// The default is in the user's cache folder.
  std::optional<std::string> cache_folder{};
  /// Called with the number of configurations done so far.
  std::function<void(std::size_t)> on_progress{};
  /// Told when the cache cannot be used, which is not an error.
  std::function<void(const std::string&)> notify{};
};

struct CompileResult {
  /// Nothing if it failed.
  std::optional<CompiledKernel> kernel{};
  std::string failure{};
  bool from_cache = false;
};

/// Whether NVRTC can be found.
bool can_compile();

/// Compiles one source file for one architecture with NVRTC, each time in a process of its own.
class Compiler {
 public:
  /// Throws if NVRTC cannot be found, and says what to install.
  Compiler(const SourceDescription& source, const Architecture& architecture,
           CompileOptions options = {});

  /// Once for each set of macros.
  std::vector<CompileResult> compile(const std::vector<NamedValues>& macros);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace tune
