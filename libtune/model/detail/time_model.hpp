#pragma once

#include <libtune/model/detail/score.hpp>
#include <libtune/model/estimate.hpp>
#include <libtune/model/launch.hpp>

namespace tune::model {

/// The estimated time in milliseconds. Its parts are the times that each unit would take alone, so
/// they overlap and do not add up. Throws if the device lacks a rate.
Score estimated_time(const WorkDescription& work, const LaunchFormulas& launch,
                     const Device& device, const ModelConstants& constants, Inputs& inputs);

}  // namespace tune::model
