#pragma once

#include <libtune/compile/compiled_kernel.hpp>
#include <libtune/occupancy/launch.hpp>

#include <optional>
#include <string>
#include <vector>

namespace tune {

/// The kernels of a compiler's log, a cubin, or a folder of cubins such as Triton's cache; and,
/// through cuobjdump, of a fat binary, an object, a library or a program. Throws if there are none.
std::vector<CompiledKernel> read_compiled_kernels(const std::string& path);

struct InspectOptions {
  /// Keeps only the kernels that can run on it. Otherwise each is examined on its own architecture.
  std::optional<Device> device{};
  /// For kernels whose files do not say.
  std::optional<int> threads{};
  std::optional<int> dynamic_shared_bytes{};
};

struct Inspection {
  std::string file{};
  CompiledKernel kernel{};
  /// "required", "given", "launch bounds" or, for lack of those, "best".
  std::string threads_source{};
  LaunchReport report{};

  /// Of registers and shared memory, the one that can grow by the smallest share.
  [[nodiscard]] std::optional<Cliff> nearest_cliff() const;
};

std::vector<Inspection> inspect(const std::vector<std::string>& paths,
                                const InspectOptions& options = {});

}  // namespace tune
