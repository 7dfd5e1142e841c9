#pragma once

#include <libtune/binary/compiled_kernel.hpp>
#include <libtune/occupancy/advice.hpp>

#include <optional>
#include <string>
#include <vector>

namespace tune {

/// Whether a pattern, which may have * and ?, matches a kernel's demangled name: in full, or
/// without its arguments, its template's arguments or its namespaces. A pattern with a signature is
/// literal.
bool matches_kernel(const std::string& pattern, const std::string& name);

/// What the user says of launches that compiled code leaves open. Each is "VALUE", for all kernels,
/// or "PATTERN=VALUE". A pattern goes before a plain value, and a later one before an earlier.
struct LaunchHints {
  std::vector<std::string> blocks{};
  /// Bytes, or an expression of `threads`.
  std::vector<std::string> dynamic_shared_bytes{};

  bool operator==(const LaunchHints&) const = default;
};

/// The pattern of a hint; empty if it is for all kernels.
std::string pattern_of(const std::string& hint);

struct KnownThreads {
  int threads = 0;
  /// "required", "given" or "launch bounds".
  std::string source{};
};

/// The size that the kernel requires; else a hint's; else its launch bounds, which also cap a hint
/// that is for all kernels. Nothing if there is none of those.
std::optional<KnownThreads> threads_of(const CompiledKernel& kernel, const LaunchHints& hints);

/// Empty if neither the kernel's files nor a hint give it.
SharedBytes dynamic_shared_of(const CompiledKernel& kernel, const LaunchHints& hints);

/// Throws for a hint that is badly written, or whose pattern matches none of the names.
void check_hints(const LaunchHints& hints, const std::vector<std::string>& kernel_names);

}  // namespace tune
