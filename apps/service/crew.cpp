#include "crew.hpp"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <thread>
#include <utility>

namespace tune::service {
namespace {

constexpr std::size_t most_idle_threads = 8;

thread_local bool has_given_way = false;

}  // namespace

void give_way() {
  constexpr int lowest_priority = 19;
  if (!std::exchange(has_given_way, true))
    setpriority(PRIO_PROCESS, static_cast<id_t>(syscall(SYS_gettid)), lowest_priority);
}

Crew::~Crew() {
  std::unique_lock lock(mutex_);
  is_closing_ = true;
  changed_.notify_all();
  changed_.wait(lock, [&] { return threads_ == 0; });
}

bool Crew::start(std::function<void()> job) {
  const std::scoped_lock lock(mutex_);
  if (idle_ <= jobs_.size()) {
    try {
      std::thread(&Crew::work, this).detach();
    } catch (const std::system_error&) {
      return false;
    }
    ++threads_;
    ++idle_;
  }
  jobs_.push_back(std::move(job));
  changed_.notify_one();
  return true;
}

void Crew::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return !jobs_.empty() || is_closing_; });
    if (jobs_.empty()) break;
    const std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    --idle_;
    lock.unlock();
    job();
    lock.lock();
    if (has_given_way || idle_ >= most_idle_threads) break;
    ++idle_;
  }
  --threads_;
  changed_.notify_all();
}

}  // namespace tune::service
