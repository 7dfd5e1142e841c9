#pragma once

#include <libtune/rank/surrogate.hpp>
#include <libtune/search/detail/neighbours.hpp>
#include <libtune/search/trial.hpp>

namespace tune::searching {

/// The log times of an earlier run, for those of its configurations that this space has.
using EarlierRun = std::map<Indices, double>;

EarlierRun earlier_run(const std::vector<Trial>& trials, const ValueIndex& index);

/// The belief before any measurement: the model's, moved towards what earlier runs found.
ranking::Surrogate first_belief(const ranking::Pool& pool, const std::vector<EarlierRun>& runs,
                                std::uint64_t seed);

}  // namespace tune::searching
