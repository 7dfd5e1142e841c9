#pragma once

#include <libtune/model/launch.hpp>

namespace tune::model {

/// What one block asks of each unit of an SM over its whole life, from the spec's [work].
struct BlockCost {
  Formula steps;
  Formula stages;
  /// In all steps together.
  Formula round_trips;
  Formula barriers;

  /// Cycles for which each unit is busy, if the block's warps spread over all sub-partitions.
  Formula issue_cycles;
  Formula tensor_cycles;
  Formula shared_cycles;
  Formula l1_cycles;
  /// Cycles that one warp needs for its chains of dependent arithmetic.
  Formula chain_cycles;

  Formula l2_bytes;
  /// For the whole grid.
  Formula dram_bytes;
};

BlockCost block_cost(const WorkDescription& work, const LaunchFormulas& launch,
                     const Device& device, Inputs& inputs);

}  // namespace tune::model
