#pragma once

#include <libtune/cuda/rank_compiled.hpp>

#include <optional>

namespace tune {

/// Ranks, and compiles the leaders if there are options for that.
inline Ranking rank_job(const Kernel& kernel, const Device& device, const RankOptions& options,
                        const std::optional<CompileOptions>& compile) {
  return compile ? rank_compiled(kernel, device, options, *compile) : rank(kernel, device, options);
}

}  // namespace tune
