#pragma once

#include <libtune/base/value.hpp>
#include <libtune/device/architecture.hpp>

#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

namespace tune {

/// One product. A number that is not known is zero. docs/devices.md describes each field.
struct Device {
  std::string id{};
  std::vector<std::string> driver_names{};
  /// Other products report the same name, so it cannot select this one.
  bool driver_name_is_shared = false;
  Architecture architecture{};
  /// Stands in for its capability when only that is given.
  bool is_reference = false;
  /// For a bare capability: the product that every fact below was taken from.
  std::string reference_part{};

  int sm_count = 0;
  int gpc_count = 0;
  /// The SMs of each GPC that clusters of more than two blocks can use.
  std::vector<int> cluster_gpc_layout{};
  double boost_mhz = 0;
  double memory_bandwidth_gbs = 0;
  double l2_mib = 0;
  /// Dense, with fp32 accumulation.
  double tensor_fp16_tflops = 0;

  std::string source{};
  /// The fields whose values are assumed, or that no source confirms.
  std::vector<std::string> unconfirmed{};

  bool operator==(const Device&) const = default;
};

/// What expressions know as `device.sm_count`, `device.warp_size` and so on.
NamedValues device_facts(const Device& device);

/// Throws if the device has no SM count, as a capability without a reference part has not.
int require_sm_count(const Device& device);

/// The same part with another number of SMs, and so with no known GPC layout.
Device with_sm_count(Device device, int sm_count);

/// The same part with a card's own GPC layout.
Device with_gpc_layout(Device device, std::vector<int> sms);

std::ostream& operator<<(std::ostream& out, const Device& device);

}  // namespace tune

template <>
struct std::hash<tune::Device> {
  std::size_t operator()(const tune::Device& device) const {
    return std::hash<std::string>()(device.id) + static_cast<std::size_t>(device.sm_count);
  }
};
