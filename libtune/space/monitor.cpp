#include <libtune/space/monitor.hpp>

#include <libtune/base/error.hpp>
#include <libtune/base/parallel.hpp>
#include <libtune/base/text.hpp>

#include <fmt/format.h>
#include <oneapi/tbb/parallel_invoke.h>

#include <utility>

namespace tune::space {

void Monitor::run_pass(const std::function<void()>& pass,
                       std::function<double()> count_candidates) {
  pass_started_ = Clock::now();
  tested_ = 0;
  count_candidates_ = std::move(count_candidates);
  if (parallel()) {
    with_threads(options_.threads, pass);
  } else {
    pass();
  }
}

void Monitor::fork(const std::function<void()>& left, const std::function<void()>& right) {
  tbb::parallel_invoke(right, left);
}

void Monitor::report(std::size_t candidates) {
  tested_ += candidates;
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock && !stopped_) {
    try {
      review(Clock::now());
    } catch (...) {
      reason_ = std::current_exception();
      stopped_ = true;
    }
  }
  if (stopped_) std::rethrow_exception(reason_);
}

void Monitor::review(Clock::time_point now) {
  using Seconds = std::chrono::duration<double>;
  if (now - reviewed_ < Seconds(0.1)) return;
  reviewed_ = now;
  const double pass_s = Seconds(now - pass_started_).count();
  if (count_candidates_) candidates_ = std::exchange(count_candidates_, {})();
  const Progress progress{
      .elapsed_s = Seconds(now - started_).count(),
      .remaining_s = std::max(0.0, pass_s * (candidates_ / static_cast<double>(tested_) - 1))};
  if (options_.on_progress && !options_.on_progress(progress)) throw Cancelled();
  // The rate over less than a second says little.
  const double total_s = progress.elapsed_s + (pass_s >= 1 ? progress.remaining_s : 0);
  if (total_s > options_.time_limit_s) {
    throw Error(fmt::format(
        "this search would take about {} (an estimate), past the time limit of {}; shorten the "
        "value lists, add constraints or raise --time-limit",
        describe_duration(progress.elapsed_s + progress.remaining_s),
        describe_duration(options_.time_limit_s)));
  }
}

}  // namespace tune::space
