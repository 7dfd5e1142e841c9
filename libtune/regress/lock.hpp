#pragma once

#include <libtune/device/device.hpp>
#include <libtune/occupancy/occupancy.hpp>
#include <libtune/regress/report.hpp>

#include <optional>
#include <string>
#include <vector>

namespace tune {

/// One pick of a spec, or one compiled kernel, on one device.
struct LockEntry {
  std::string kernel{};
  std::string device{};
  /// Empty for a compiled kernel.
  NamedValues config{};
  int threads = 0;
  std::optional<int> registers{};
  std::optional<std::int64_t> shared_bytes{};
  int blocks_per_sm = 0;
  /// Whole waves, if there is a grid.
  std::optional<std::int64_t> waves{};
  std::optional<std::int64_t> spill_bytes{};
  std::optional<std::int64_t> stack_bytes{};
  bool wgmma_serialised = false;

  /// Tells it from the lock's other entries.
  [[nodiscard]] std::string subject() const;
  bool operator==(const LockEntry&) const = default;
};

/// Lets a kernel fail. An empty device or rule stands for all.
struct Waiver {
  std::string kernel{};
  std::string device{};
  std::string rule{};
  std::string reason{};

  bool operator==(const Waiver&) const = default;
};

/// What was locked, so that a check can look again. Paths are relative to the lock file.
struct LockInputs {
  std::vector<std::string> files{};
  std::vector<std::string> devices{};
  std::vector<std::string> settings{};
  int top = 1;
  int compile = 0;
  std::optional<int> threads{};
  std::optional<int> dynamic_shared_bytes{};

  bool operator==(const LockInputs&) const = default;
};

struct Lock {
  LockInputs inputs{};
  std::vector<LockEntry> entries{};
  std::vector<Waiver> waivers{};

  bool operator==(const Lock&) const = default;
};

inline const std::vector<std::string> lock_rules{"launch", "blocks", "waves",
                                                 "spills", "wgmma",  "gone"};

/// An entry as it is now, with what it takes to say how to mend it.
struct Observation {
  LockEntry entry{};
  Architecture architecture{};
  Block block{};
  /// Why it cannot launch, if it cannot.
  std::string refusal{};
  /// The configuration that ranks best now, if that is another.
  std::string alternative{};
};

/// Holds what is observed now against a lock.
GateReport check(const Lock& lock, const std::vector<Observation>& now);

}  // namespace tune
