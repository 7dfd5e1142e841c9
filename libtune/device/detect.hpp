#pragma once

#include <libtune/device/device.hpp>

#include <vector>

namespace tune {

/// The installed NVIDIA GPUs, in the driver's order. Each has the driver's limits and SM count, and
/// the catalogue's other facts if it is listed there. Throws if there is no driver, or no GPU.
std::vector<Device> detect_devices();

}  // namespace tune
