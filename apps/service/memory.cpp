#include "memory.hpp"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <fstream>

namespace tune::service {
namespace {

constexpr std::int64_t small_request_bytes = 16 << 20;
// A thread adds to the shared count in steps of this, so that threads do not contend for it.
constexpr std::int64_t counting_step_bytes = 128 << 10;
// Libraries make small allocations where they cannot throw. Whatever grows far makes larger ones.
constexpr std::size_t least_refused_bytes = 1024;

std::atomic<std::int64_t> budget_bytes = 0;
std::atomic<std::int64_t> used_bytes = 0;

struct ThreadMemory {
  std::int64_t uncounted_bytes = 0;
  bool is_review_due = false;
  bool is_exempt = false;
  MemoryAccount* account = nullptr;
};
constinit thread_local ThreadMemory own;

void settle() {
  used_bytes += own.uncounted_bytes;
  if (own.account != nullptr) own.account->held_bytes += own.uncounted_bytes;
  own.uncounted_bytes = 0;
}

void count(std::int64_t bytes) {
  own.uncounted_bytes += bytes;
  if (std::abs(own.uncounted_bytes) < counting_step_bytes) return;
  own.is_review_due = true;
  settle();
}

void review(std::size_t size) {
  const bool is_due = own.is_review_due || size >= counting_step_bytes;
  if (!is_due || size < least_refused_bytes || own.is_exempt || std::uncaught_exceptions() > 0)
    return;
  own.is_review_due = false;
  const auto bytes = static_cast<std::int64_t>(std::min<std::size_t>(size, INT64_MAX / 2));
  if (own.account != nullptr) return own.account->admit(bytes, used_bytes);
  if (used_bytes + bytes > budget_bytes) throw OverBudget(false);
}

void* allocate(std::size_t size) {
  const bool is_counting = budget_bytes.load(std::memory_order_relaxed) > 0;
  if (is_counting) review(size);
  void* memory = std::malloc(std::max<std::size_t>(size, 1));
  if (memory == nullptr) throw std::bad_alloc();
  if (is_counting) count(static_cast<std::int64_t>(malloc_usable_size(memory)));
  return memory;
}

void release(void* memory) {
  if (budget_bytes.load(std::memory_order_relaxed) > 0)
    count(-static_cast<std::int64_t>(malloc_usable_size(memory)));
  std::free(memory);
}

}  // namespace

void set_memory_budget(std::int64_t bytes) {
  // Each further arena would set 64 MiB of address space aside, and keep what is freed in it.
  mallopt(M_ARENA_MAX, 2);
  // Without this, the size from which blocks go straight back to the system grows to 32 MiB.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
  budget_bytes = bytes;
}

std::int64_t default_memory_budget() {
  auto most = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) *
              static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0) most = std::min<std::uint64_t>(most, limit.rlim_cur);
  }
  // A container's limit. Without one, the file says "max" or is not there.
  if (std::uint64_t limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit)
    most = std::min(most, limit);
  return static_cast<std::int64_t>(std::min<std::uint64_t>(most / 3, 1 << 30));
}

std::int64_t memory_budget() { return budget_bytes; }

std::int64_t memory_in_use() { return std::max<std::int64_t>(used_bytes, 0); }

void exempt_this_thread() { own.is_exempt = true; }

MemoryAccount::MemoryAccount(std::function<void(bool)> on_growth)
    : on_growth_(std::move(on_growth)) {
  settle();
  own.account = this;
}

MemoryAccount::~MemoryAccount() {
  settle();
  own.account = nullptr;
  if (was_large_) malloc_trim(0);
}

void MemoryAccount::admit(std::int64_t bytes, std::int64_t in_use) {
  const bool is_large = held_bytes + bytes > small_request_bytes;
  was_large_ = was_large_ || is_large;
  const std::int64_t budget = budget_bytes;
  if (in_use + bytes > (is_large ? budget : budget + budget / 4))
    throw OverBudget(held_bytes + bytes > budget / 10 * 9);
  on_growth_(is_large);
}

}  // namespace tune::service

// The standard library's other forms call these, but a sanitizer's do not.
void* operator new(std::size_t size) { return tune::service::allocate(size); }
void* operator new[](std::size_t size) { return tune::service::allocate(size); }
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept try {
  return tune::service::allocate(size);
} catch (const std::bad_alloc&) {
  return nullptr;
}
void* operator new[](std::size_t size, const std::nothrow_t& tag) noexcept {
  return operator new(size, tag);
}
void operator delete(void* memory) noexcept { tune::service::release(memory); }
void operator delete[](void* memory) noexcept { tune::service::release(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept {
  tune::service::release(memory);
}
void operator delete[](void* memory, std::size_t /*size*/) noexcept {
  tune::service::release(memory);
}
