#pragma once

namespace tune {

/// The numbers of the time model that are not facts of a device. All architectures share them.
/// docs/model.md says how the fitted ones were chosen, and `./dev bench` chooses them again.
struct ModelConstants {
  /// Fitted: the latency of memory under load, over its latency when idle.
  double loaded_latency = 1;
  /// Fitted: the cycles that a barrier costs a block, beyond waiting for loads.
  double barrier_cycles = 30;
  /// Fitted: the share of a lone block's time for which SMs idle as the last blocks finish.
  double tail_share = 1;
  /// Fitted: the time that a step waits for its data to arrive, over that at the port's peak rate.
  double transfer_share = 2;
  /// Assumed. It is the same for every configuration, so it changes no ranking.
  double launch_overhead_ms = 0.004;

  bool operator==(const ModelConstants&) const = default;
};

}  // namespace tune
