#include <libtune/device/catalogue.hpp>
#include <libtune/occupancy/launch.hpp>
#include <tests/support/cuda_oracle.hpp>
#include <tests/support/support.hpp>

namespace tune::test {
namespace {

LaunchReport examined(const char* device, std::int64_t threads, int registers, int shared_bytes = 0,
                      std::optional<Dimensions> grid = std::nullopt) {
  return examine(
      find_device(device),
      {{threads, 1, 1}, {.registers = registers, .dynamic_shared_bytes = shared_bytes}, grid});
}

Block changed(Block block, const Remedy& remedy) {
  const std::map<std::string, int Block::*> fields{
      {"threads", &Block::threads},
      {"registers", &Block::registers},
      {"barriers", &Block::barriers},
      {"static_shared_bytes", &Block::static_shared_bytes},
      {"dynamic_shared_bytes", &Block::dynamic_shared_bytes},
      {"accumulator_registers", &Block::accumulator_registers},
      {"scalar_registers", &Block::scalar_registers}};
  for (const Change& change : remedy)
    block.*fields.at(change.resource) = static_cast<int>(change.to);
  return block;
}

}  // namespace

TEST(Advice, ALaunchThatCannotRunGetsTheLargestBlockThatCan) {
  for (const auto& [device, threads, registers, largest] : {std::tuple{"rtx-4090", 512, 162, 384},
                                                            {"sm_62", 1024, 35, 768},
                                                            {"sm_75", 1024, 71, 896},
                                                            {"sm_75", 1024, 82, 640},
                                                            {"sm_80", 257, 255, 256}}) {
    const LaunchReport report = examined(device, threads, registers);
    ASSERT_EQ(report.refusals.size(), 1);
    EXPECT_EQ(report.refusals[0].limit, Limit::registers);
    EXPECT_GT(report.refusals[0].demand, report.refusals[0].capacity);
    EXPECT_EQ(report.remedies.at(0), (Remedy{{"threads", threads, largest}}));
  }
  const Refusal shared = examined("rtx-3090", 128, 32, 110592).refusals.at(0);
  EXPECT_EQ(std::pair(shared.demand, shared.capacity),
            (std::pair<std::int64_t, std::int64_t>(110592, 101376)));
}

TEST(Advice, CooperativeGridsAndWaves) {
  EXPECT_EQ(examined("rtx-3090", 512, 74, 40960).fit->resident_blocks(), 82);
  EXPECT_EQ(examined("rtx-3090", 256, 65, 40960).fit->resident_blocks(), 164);
  EXPECT_NEAR(examined("h200", 512, 48, 9216, Dimensions{320, 1, 1}).waves->waves, 1.21, 0.005);
  EXPECT_NEAR(examined("h200", 512, 40, 9216, Dimensions{320, 1, 1}).waves->waves, 0.81, 0.005);
}

TEST(Advice, NoBlockSizeBeatsThreeQuartersOnPascalWith36Registers) {
  EXPECT_EQ(best_block_size(find_architecture("sm_61"), {.registers = 36})->occupancy.occupancy,
            0.75);
}

TEST(Advice, TheSharedMemoryBudgetCountsTheReserve) {
  EXPECT_EQ(most_that_keeps(find_architecture("sm_80"), {128, 32}, &Block::dynamic_shared_bytes, 2),
            82944);
  EXPECT_EQ(most_that_keeps(find_architecture("sm_80"), {256}, &Block::registers, 4), 64);
  EXPECT_EQ(most_that_keeps(find_architecture("sm_80"), {1024}, &Block::registers, 3),
            std::nullopt);
}

TEST(Advice, EveryCliffAndRemedyIsExact) {
  Random random(3);
  const std::vector<Architecture> all = architectures();
  for (int round = 0; round < 3000; ++round) {
    const Device device{.architecture = random.pick(all)};
    const Architecture& a = device.architecture;
    const Block block{.threads = random.between(1, 1100),
                      .registers = random.between(1, 260),
                      .static_shared_bytes = random.pick({0, 0, random.between(0, 50'000)}),
                      .dynamic_shared_bytes = random.pick({0, random.between(0, 120'000)}),
                      .barriers = random.pick({1, 1, random.between(0, 17)}),
                      .carveout = random.pick({-1, random.between(0, 100)}),
                      .accumulator_registers = random.between(0, a.max_accumulators_per_thread),
                      .scalar_registers = random.between(0, a.max_scalar_registers)};
    const auto blocks_with = [&](const Remedy& remedy) {
      return occupancy(a, changed(block, remedy)).active_blocks_per_sm;
    };
    const int blocks = blocks_with({});
    const LaunchReport report = examine(device, {{block.threads, 1, 1}, block});
    ASSERT_EQ(report.refusals.empty(), blocks > 0);
    ASSERT_TRUE(blocks > 0 || !report.remedies.empty());
    for (const Cliff& cliff : report.cliffs) {
      ASSERT_EQ(blocks_with({{cliff.resource, 0, cliff.most}}), blocks);
      ASSERT_LT(blocks_with({{cliff.resource, 0, cliff.most + 1}}), blocks);
    }
    for (Remedy remedy : report.remedies) {
      ASSERT_GT(blocks_with(remedy), blocks);
      ++remedy.back().to;
      ASSERT_EQ(blocks_with(remedy), blocks);
    }
  }
}

TEST(Oracle, TheBestBlockSizeEqualsNvidias) {
#ifndef TUNE_CUDA_OCCUPANCY_H
  GTEST_SKIP() << "cuda_occupancy.h is not installed";
#else
  for (const Architecture& a : oracle_architectures()) {
    const cudaOccDeviceProp properties = cuda_properties(a);
    for (int point = 0; point < 52 * 5 * 4 * 4 * 2; ++point) {
      const int per_thread = std::array{0, 4, 52, 200}[point / 260 % 4];
      const Block block{
          .registers = point % 52 * 5,
          .dynamic_shared_bytes = std::array{0, 3000, 20'000, 49'152, 99'000}[point / 52 % 5],
          .barriers = point / 4160 == 0 ? 1 : 5,
          .max_threads = std::array{0, 100, 256, 777}[point / 1040 % 4]};
      const auto shared = [&](int threads) {
        return block.dynamic_shared_bytes + per_thread * threads;
      };
      cudaOccFuncAttributes attributes = cuda_attributes(block);
      attributes.maxDynamicSharedSizeBytes = 1 << 20;
      const cudaOccDeviceState state;
      int grid = 0;
      int threads = 0;
      ASSERT_EQ(cudaOccMaxPotentialOccupancyBlockSizeVariableSMem(&grid, &threads, &properties,
                                                                  &attributes, &state, shared),
                CUDA_OCC_SUCCESS);
      const BlockSizeChoice ours = best_block_size(a, block, {shared}).value_or(BlockSizeChoice());
      ASSERT_EQ(std::pair(ours.threads, ours.occupancy.active_blocks_per_sm),
                std::pair(threads, grid))
          << a.name << " point " << point;
      if (per_thread != 0) continue;
      cudaOccMaxPotentialOccupancyBlockSize(&grid, &threads, &properties, &attributes, &state,
                                            static_cast<std::size_t>(block.dynamic_shared_bytes));
      ASSERT_EQ(best_block_size(a, block).value_or(BlockSizeChoice()).threads, threads);
    }
  }
#endif
}

}  // namespace tune::test
