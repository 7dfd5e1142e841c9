#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

namespace tune::service {

/// Threads for requests: as many as there are jobs, so that a small job never waits for a large
/// one.
class Crew {
 public:
  Crew() = default;
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  /// Waits for the jobs.
  ~Crew();

  /// False if no thread can be started. The job must not throw.
  bool start(std::function<void()> job);

 private:
  void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;
  std::size_t threads_ = 0;
  std::size_t idle_ = 0;
  bool is_closing_ = false;
};

/// Lets all other threads go first. That cannot be undone, so a crew's thread then ends with its
/// job.
void give_way();

}  // namespace tune::service
