#pragma once

#include <libtune/core/error.hpp>
#include <libtune/core/value.hpp>

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tune {

struct Trial {
  NamedValues config{};
  /// Nothing if it failed.
  std::optional<double> time_ms{};
  std::string failure{};

  bool operator==(const Trial&) const = default;
};

inline void require_valid_time(const Trial& trial) {
  if (trial.time_ms && !(*trial.time_ms > 0 && std::isfinite(*trial.time_ms)))
    throw Error("a time must be a finite number above zero");
}

/// Where a search stands.
struct SearchReport {
  /// Its number in a store; zero if it is not stored.
  std::int64_t study = 0;
  std::string kernel{};
  std::string device{};
  NamedValues problem{};
  std::optional<std::size_t> budget{};
  /// In the order told.
  std::vector<Trial> trials{};

  /// Null if nothing has run.
  [[nodiscard]] const Trial* best() const {
    const Trial* found = nullptr;
    for (const Trial& trial : trials)
      found =
          trial.time_ms && (found == nullptr || trial.time_ms < found->time_ms) ? &trial : found;
    return found;
  }
};

}  // namespace tune
