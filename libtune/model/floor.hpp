#pragma once

#include <libtune/model/estimate.hpp>

namespace tune {

/// A time that the launch cannot beat on this device, with room for a spec that overstates its
/// work. Zero if the device's rates are not known.
double floor_ms(const Estimate& estimate, const Device& device);

}  // namespace tune
