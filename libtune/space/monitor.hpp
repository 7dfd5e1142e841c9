#pragma once

#include <libtune/base/run.hpp>

#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <mutex>
#include <utility>

namespace tune::space {

/// The threads, the progress and the time limit of one job, over all of its passes.
class Monitor {
 public:
  explicit Monitor(const RunOptions& options) : options_(options) {}

  /// `count_candidates` estimates how many candidates the pass will test. It is called at most
  /// once, and only if the pass turns out to be long.
  void run_pass(const std::function<void()>& pass, std::function<double()> count_candidates);

  /// Runs both, at the same time if a thread is free.
  static void fork(const std::function<void()>& left, const std::function<void()>& right);
  [[nodiscard]] bool parallel() const { return options_.threads != 1; }

  /// Throws if the job has been cancelled, or is going to pass its time limit.
  void tested(std::size_t candidates) {
    thread_local std::size_t unreported = 0;
    unreported += candidates;
    if (unreported >= report_interval) report(std::exchange(unreported, 0));
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::size_t report_interval = 1 << 16;

  void report(std::size_t candidates);
  void review(Clock::time_point now);

  const RunOptions& options_;
  const Clock::time_point started_ = Clock::now();
  std::atomic<std::size_t> tested_ = 0;
  std::atomic<bool> stopped_ = false;

  std::mutex mutex_;  // guards all below
  std::exception_ptr reason_;
  Clock::time_point pass_started_;
  Clock::time_point reviewed_ = started_;
  std::function<double()> count_candidates_;
  double candidates_ = 0;
};

}  // namespace tune::space
