#pragma once

#include <libtune/model/detail/score.hpp>
#include <libtune/model/launch.hpp>

namespace tune::model {

/// The score from the launch alone: a product of factors, each 1 at best. Some follow from how the
/// grid fills the device, and the others are a CUDA programmer's rules of thumb.
Score launch_score(const LaunchDescription& described, const LaunchFormulas& launch,
                   const Device& device, Inputs& inputs);

}  // namespace tune::model
