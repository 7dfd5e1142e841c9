#pragma once

#include <libtune/device/device.hpp>
#include <libtune/occupancy/occupancy.hpp>

#include <cstdint>
#include <vector>

namespace tune {

struct GpcLayout {
  /// The SMs of each GPC that clusters of more than two blocks can use.
  std::vector<int> sms{};
  /// Neither measured on this product nor given by the user.
  bool assumed = false;

  bool operator==(const GpcLayout&) const = default;
};

/// The device's own layout or, if it has none, its SMs spread evenly over its GPCs in pairs.
GpcLayout gpc_layout(const Device& device);

/// The clusters that a device holds at once. Zero for a size that it does not allow.
int resident_clusters(const Device& device, const GpcLayout& layout, int blocks_per_sm,
                      int blocks_per_cluster);

struct ClusterFit {
  int blocks_per_cluster = 1;
  int resident_clusters = 0;
  std::int64_t shared_bytes_per_cluster = 0;
  /// Resident warps over the whole device, so with the idle SMs counted.
  double effective_occupancy = 0;
  /// How many SMs' worth of room no cluster can use.
  int idle_sms = 0;
  /// The size is past the portable one, so the host has to allow it.
  bool needs_non_portable_opt_in = false;
  /// The figures rest on an assumed GPC layout.
  bool layout_is_assumed = false;

  [[nodiscard]] int resident_blocks() const { return resident_clusters * blocks_per_cluster; }
  bool operator==(const ClusterFit&) const = default;
};

/// Clusters of one block are a launch without clusters. The device needs an SM count.
ClusterFit cluster_fit(const Device& device, const Block& block, int blocks_per_cluster);

}  // namespace tune
