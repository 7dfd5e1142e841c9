#pragma once

#include <libtune/rank/pool.hpp>

namespace tune::ranking {

/// The spread for a kernel without [work], of which the score says little. It imagines many kernels
/// that could have this launch, and takes the configurations that together do best on all of them.
/// The first has the best score. The pool must not be empty.
std::vector<std::size_t> hedged_picks(const Pool& pool, std::size_t count);

}  // namespace tune::ranking
