#pragma once

#include <libtune/base/value.hpp>
#include <libtune/binary/compiled_kernel.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace tune {

/// What a compiler made of one configuration. With neither a kernel nor a failure, the compiler has
/// declined, and nothing is learned.
struct Artifact {
  std::optional<CompiledKernel> kernel{};
  std::string failure{};
  bool from_cache = false;
};

/// Gives an artifact for each set of macros: a configuration's values, and the spec's `defines`.
using Compiler = std::function<std::vector<Artifact>(const std::vector<NamedValues>& macros)>;

/// The stage after scoring: the leaders are compiled, and ranked by their true resources.
struct CompileStage {
  Compiler compiler{};
  /// The most configurations to compile. Those from a cache count, so that a second run gives the
  /// same answer as the first.
  std::size_t budget = 30;

  explicit operator bool() const { return compiler && budget > 0; }
};

}  // namespace tune
