#pragma once

#include <libtune/model/detail/launch.hpp>

namespace tune::model {

/// The score from the launch alone: the time of a fixed amount of work, spread evenly over the
/// grid's threads, relative to a device on which no lane ever idles. It is 1 at best.
Formula launch_score(const Launch& launch, const Device& device);

}  // namespace tune::model
