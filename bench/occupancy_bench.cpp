#include "support.hpp"

#include <libtune/device/catalogue.hpp>
#include <libtune/occupancy/batch.hpp>
#include <libtune/occupancy/occupancy.hpp>
#include <tests/support/cuda_oracle.hpp>

#include <random>

namespace tune::bench {
namespace {

// Launches of the kind that a tuner meets, nearly all of which can run.
struct Points {
  static constexpr std::size_t size = 1 << 14;
  Architecture architecture = find_architecture("sm_90");
  std::vector<std::int32_t> threads;
  std::vector<std::int32_t> registers;
  std::vector<std::int32_t> shared_bytes;
  std::vector<std::int32_t> blocks = std::vector<std::int32_t>(size);

  Points() {
    std::minstd_rand random;
    for (std::size_t i = 0; i < size; ++i) {
      threads.push_back(static_cast<std::int32_t>(32 + 32 * (random() % 16)));
      registers.push_back(static_cast<std::int32_t>(16 + random() % 128));
      shared_bytes.push_back(static_cast<std::int32_t>(random() % 100'000));
    }
  }

  template <class Fill>
  void time(benchmark::State& state, Fill fill) {
    for ([[maybe_unused]] auto iteration : state) {
      fill();
      benchmark::DoNotOptimize(blocks.data());
      benchmark::ClobberMemory();
    }
    state.counters["items"] = size;
  }

  template <class BlocksPerSm>
  void time_each(benchmark::State& state, BlocksPerSm blocks_per_sm) {
    time(state, [&] {
      for (std::size_t i = 0; i < size; ++i)
        blocks[i] = blocks_per_sm(Block{threads[i], registers[i], 0, shared_bytes[i]});
    });
  }
};

void batch_occupancy(benchmark::State& state) {
  Points points;
  const BatchOccupancy batch(points.architecture);
  points.time(state, [&] {
    batch.active_blocks({.threads = points.threads,
                         .registers = points.registers,
                         .dynamic_shared_bytes = points.shared_bytes},
                        points.blocks);
  });
}
BENCHMARK(batch_occupancy)->Unit(benchmark::kMicrosecond);

void scalar_occupancy(benchmark::State& state) {
  Points points;
  points.time_each(state, [&](const Block& block) {
    return occupancy(points.architecture, block).active_blocks_per_sm;
  });
}
BENCHMARK(scalar_occupancy)->Unit(benchmark::kMicrosecond);

void peer_cuda_occupancy(benchmark::State& state) {
#ifdef TUNE_CUDA_OCCUPANCY_H
  Points points;
  const cudaOccDeviceProp properties = test::cuda_properties(points.architecture);
  points.time_each(state, [&](const Block& block) {
    return test::cuda_occupancy(properties, block).activeBlocksPerMultiprocessor;
  });
#else
  state.SkipWithError("cuda_occupancy.h is not installed");
#endif
}
BENCHMARK(peer_cuda_occupancy)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace tune::bench
