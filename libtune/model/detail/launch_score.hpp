#pragma once

#include <libtune/model/detail/launch.hpp>
#include <libtune/model/detail/score.hpp>

namespace tune::model {

/// The score from the launch alone: the time of a fixed amount of work, spread evenly over the
/// grid's threads, relative to a device on which no lane ever idles. It is 1 at best.
Score launch_score(const LaunchFormulas& launch, const Device& device);

}  // namespace tune::model
