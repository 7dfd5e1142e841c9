#include <libtune/occupancy/cluster.hpp>

#include <libtune/occupancy/rules.hpp>

#include <algorithm>

namespace tune {
namespace {

// SMs come in pairs, and a cluster of two can use any pair, whatever its GPC.
constexpr int sms_in_a_pair = 2;

}  // namespace

GpcLayout gpc_layout(const Device& device) {
  if (!device.cluster_gpc_layout.empty()) {
    return {device.cluster_gpc_layout,
            std::ranges::count(device.unconfirmed, "cluster_gpc_layout") > 0};
  }
  if (device.architecture.max_sms_per_gpc == 0) return {};
  const int gpcs = device.gpc_count > 0
                       ? device.gpc_count
                       : static_cast<int>(rules::divide_up(device.sm_count,
                                                           device.architecture.max_sms_per_gpc));
  const int pairs = device.sm_count / sms_in_a_pair;
  GpcLayout layout{.assumed = true};
  for (int gpc = 0; gpc < gpcs; ++gpc)
    layout.sms.push_back(sms_in_a_pair * (pairs / gpcs + (gpc < pairs % gpcs ? 1 : 0)));
  return layout;
}

int resident_clusters(const Device& device, const GpcLayout& layout, int blocks_per_sm,
                      int blocks_per_cluster) {
  if (blocks_per_cluster < 1 ||
      blocks_per_cluster > std::max(1, device.architecture.max_cluster_non_portable))
    return 0;
  if (blocks_per_cluster <= sms_in_a_pair)
    return blocks_per_sm * device.sm_count / blocks_per_cluster;
  int clusters = 0;
  for (const int sms : layout.sms)
    clusters += sms >= blocks_per_cluster ? blocks_per_sm * sms / blocks_per_cluster : 0;
  return clusters;
}

ClusterFit cluster_fit(const Device& device, const Block& block, int blocks_per_cluster) {
  const int sm_count = require_sm_count(device);
  const Occupancy fit = occupancy(device.architecture, block);
  const bool by_gpc = blocks_per_cluster > sms_in_a_pair;
  const GpcLayout layout = by_gpc ? gpc_layout(device) : GpcLayout();
  ClusterFit result{.blocks_per_cluster = blocks_per_cluster,
                    .shared_bytes_per_cluster =
                        (std::int64_t{block.static_shared_bytes} + block.dynamic_shared_bytes) *
                        blocks_per_cluster,
                    .idle_sms = sm_count,
                    .needs_non_portable_opt_in =
                        blocks_per_cluster > std::max(1, device.architecture.max_cluster_portable),
                    .layout_is_assumed = layout.assumed};
  if (fit.active_blocks_per_sm == 0 || (result.needs_non_portable_opt_in && !block.opt_in))
    return result;
  result.resident_clusters =
      resident_clusters(device, layout, fit.active_blocks_per_sm, blocks_per_cluster);
  result.effective_occupancy =
      fit.occupancy * result.resident_blocks() / (fit.active_blocks_per_sm * sm_count);
  result.idle_sms -=
      static_cast<int>(rules::divide_up(result.resident_blocks(), fit.active_blocks_per_sm));
  return result;
}

}  // namespace tune
