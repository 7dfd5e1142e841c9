#pragma once

#include <cstddef>
#include <functional>

namespace tune {

/// Runs `job` so that the tasks which it starts use at most `threads` threads; zero means all
/// cores.
void with_threads(int threads, const std::function<void()>& job);

/// Calls `body` with each index below `count`. If calls throw, the exception of the lowest index is
/// thrown, so that it does not depend on timing.
void parallel_for(std::size_t count, int threads, const std::function<void(std::size_t)>& body);

}  // namespace tune
