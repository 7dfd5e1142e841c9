#pragma once

#include <libtune/binary/compiled_kernel.hpp>
#include <libtune/os/cuda_toolkit.hpp>

#include <map>
#include <string>
#include <vector>

namespace tune::compile {

struct Translation {
  std::string log{};
  /// Empty if it did not compile.
  std::string cubin{};
  /// The symbol of the kernel that was named.
  std::string symbol{};
};

/// `kernel` is a C++ name, with any template arguments, or empty. `headers` are texts that stand in
/// for the files of those names.
Translation translate(const Nvrtc& nvrtc, const std::string& source, const std::string& file,
                      const std::string& kernel, const std::vector<std::string>& options,
                      const std::map<std::string, std::string>& headers);

/// The one kernel that was asked for, from the cubin and the log together. Throws an Error with the
/// compiler's message if there is none.
CompiledKernel kernel_of(const Translation& translation);

}  // namespace tune::compile
