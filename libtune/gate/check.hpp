#pragma once

#include <libtune/gate/observation.hpp>
#include <libtune/gate/report.hpp>

namespace tune {

/// Holds what is observed now against a lock. Every entry needs an observation, and every
/// observation is held against an entry or, if it is new, against the rules for those.
GateReport check(const Lock& lock, const std::vector<Observation>& now);

/// How unlike two builds of one kernel are; zero if their resources are the same.
double distance(const LockEntry& a, const LockEntry& b);

}  // namespace tune
