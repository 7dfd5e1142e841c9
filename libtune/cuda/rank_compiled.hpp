#pragma once

#include <libtune/cuda/compiler.hpp>
#include <libtune/rank/rank.hpp>

namespace tune {

/// Ranks, compiles the leaders, corrects the estimates of the rest by what that showed, and ranks
/// again, until the results are all compiled or the budget is spent. Each result is one
/// configuration. Throws if every compile fails.
Ranking rank_compiled(const Kernel& kernel, const Device& device, const RankOptions& options,
                      const CompileOptions& compile);

/// Compiles one configuration, with the macros that ranking would give it.
CompileResult compile_config(const Kernel& kernel, const Device& device, const Config& config,
                             const CompileOptions& options);

}  // namespace tune
