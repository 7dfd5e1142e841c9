#include <libtune/base/parallel.hpp>

#include <libtune/base/error.hpp>
#include <libtune/base/limits.hpp>

#include <fmt/format.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <mutex>

namespace tune {

void with_threads(int threads, const std::function<void()>& job) {
  if (threads < 0 || threads > limits::threads) {
    throw Error(fmt::format("the number of threads must be from 1 to {}, or 0 for all, not {}",
                            limits::threads, threads));
  }
  if (threads == 0) return job();
  // TBB warns on standard error if an arena asks for more threads than it may have.
  const auto allowed =
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  tbb::task_arena(std::min(threads, static_cast<int>(allowed))).execute(job);
}

void parallel_for(std::size_t count, int threads, const std::function<void(std::size_t)>& body) {
  if (threads == 1 || count == 1) {
    for (std::size_t i = 0; i < count; ++i) body(i);
    return;
  }
  std::mutex mutex;
  std::atomic<std::size_t> failed_at = count;
  std::exception_ptr failure;
  with_threads(threads, [&] {
    tbb::parallel_for(std::size_t{0}, count, [&](std::size_t i) {
      try {
        if (i < failed_at) body(i);
      } catch (...) {
        const std::scoped_lock lock(mutex);
        if (i < failed_at) {
          failed_at = i;
          failure = std::current_exception();
        }
      }
    });
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tune
