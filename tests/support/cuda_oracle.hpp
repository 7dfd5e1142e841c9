#pragma once

#ifdef TUNE_CUDA_OCCUPANCY_H

#include <libtune/device/catalogue.hpp>
#include <libtune/occupancy/occupancy.hpp>

#include <cuda_occupancy.h>

#include <string>
#include <vector>

/// libtune's values, as NVIDIA's calculator takes them.
namespace tune::test {

inline cudaOccDeviceProp cuda_properties(const Architecture& a) {
  cudaOccDeviceProp properties;
  const int capability = std::stoi(a.name.substr(3));
  properties.computeMajor = capability / 10;
  properties.computeMinor = capability % 10;
  properties.maxThreadsPerBlock = a.max_threads_per_block;
  properties.maxThreadsPerMultiprocessor = a.max_warps_per_sm * a.warp_size;
  properties.regsPerBlock = a.registers_per_block;
  properties.regsPerMultiprocessor = a.registers_per_sm;
  properties.warpSize = a.warp_size;
  properties.sharedMemPerBlock = static_cast<std::size_t>(a.shared_bytes_per_block);
  properties.sharedMemPerMultiprocessor = static_cast<std::size_t>(a.shared_bytes_per_sm);
  properties.sharedMemPerBlockOptin = static_cast<std::size_t>(a.shared_bytes_per_block_opt_in);
  properties.reservedSharedMemPerBlock =
      static_cast<std::size_t>(a.reserved_shared_bytes_per_block);
  properties.numSms = 1;
  return properties;
}

inline cudaOccFuncAttributes cuda_attributes(const Block& block) {
  cudaOccFuncAttributes attributes;
  attributes.maxThreadsPerBlock = block.max_threads > 0 ? block.max_threads : 1024;
  attributes.numRegs = block.registers;
  attributes.sharedSizeBytes = static_cast<std::size_t>(block.static_shared_bytes);
  attributes.shmemLimitConfig = block.opt_in ? FUNC_SHMEM_LIMIT_OPTIN : FUNC_SHMEM_LIMIT_DEFAULT;
  attributes.maxDynamicSharedSizeBytes = static_cast<std::size_t>(block.dynamic_shared_bytes);
  attributes.numBlockBarriers = block.barriers;
  return attributes;
}

/// -1 blocks if the calculator refuses the question.
inline cudaOccResult cuda_occupancy(const cudaOccDeviceProp& properties, const Block& block) {
  const cudaOccFuncAttributes attributes = cuda_attributes(block);
  cudaOccDeviceState state;
  state.carveoutConfig = block.carveout;
  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(
          &result, &properties, &attributes, &state, block.threads,
          static_cast<std::size_t>(block.dynamic_shared_bytes)) != CUDA_OCC_SUCCESS) {
    result.activeBlocksPerMultiprocessor = -1;
  }
  return result;
}

/// All of NVIDIA's that the header knows, with the figures of its release.
inline std::vector<Architecture> oracle_architectures() {
  const bool is_from_13_5 =
      cuda_occupancy(cuda_properties(find_architecture("sm_107")), {.threads = 32})
          .activeBlocksPerMultiprocessor >= 0;
  std::vector<Architecture> known;
  for (Architecture a : architectures()) {
    if (!a.name.starts_with("sm_") || (a.name == "sm_107" && !is_from_13_5)) continue;
    // The releases disagree; docs/occupancy.md says which the catalogue follows.
    if (a.name == "sm_103" && is_from_13_5) a.barriers_per_sm = 32;
    known.push_back(a);
  }
  return known;
}

}  // namespace tune::test

#endif
