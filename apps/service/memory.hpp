#pragma once

#include <cstdint>
#include <functional>
#include <new>

/// One budget for the memory of all requests. The program's operator new keeps the count, so it
/// takes in whatever a request builds, and answers that clients have yet to read.
namespace tune::service {

/// Thrown by an allocation that would pass the budget.
class OverBudget : public std::bad_alloc {
 public:
  explicit OverBudget(bool own_fault) : is_own_fault(own_fault) {}

  /// The request has most of the budget to itself, so trying again will not help.
  bool is_own_fault;
};

/// Starts the count. Until then, allocations pay for one test of a flag.
void set_memory_budget(std::int64_t bytes);

/// A third of what the process may use, and at most 1 GiB.
std::int64_t default_memory_budget();

std::int64_t memory_budget();
std::int64_t memory_in_use();

/// The present thread's allocations are counted but never refused.
void exempt_this_thread();

/// While it lives, the present thread's allocations are one request's. A request is small until it
/// holds 16 MiB, and may go a quarter past the budget until then. Threads with no account are taken
/// to be helping a large one.
class MemoryAccount {
 public:
  /// `on_growth` is called now and then as the request allocates, with whether it is large.
  explicit MemoryAccount(std::function<void(bool)> on_growth);
  MemoryAccount(const MemoryAccount&) = delete;
  MemoryAccount& operator=(const MemoryAccount&) = delete;
  ~MemoryAccount();

  /// Throws if it may not have these bytes too.
  void admit(std::int64_t bytes, std::int64_t in_use);

  std::int64_t held_bytes = 0;

 private:
  std::function<void(bool)> on_growth_;
  bool was_large_ = false;
};

}  // namespace tune::service
