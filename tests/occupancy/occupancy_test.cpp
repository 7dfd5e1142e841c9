#include <libtune/device/catalogue.hpp>
#include <libtune/occupancy/launch.hpp>
#include <libtune/occupancy/occupancy.hpp>
#include <tests/support/support.hpp>

// The expected figures are those of NVIDIA's calculator, so that the rules are held without it.
namespace tune::test {
namespace {

Occupancy on(const char* device, const Block& block) {
  return occupancy(find_device(device).architecture, block);
}
int blocks_on(const char* device, const Block& block) {
  return on(device, block).active_blocks_per_sm;
}
Block with_shared(int bytes) {
  return {.threads = 128, .registers = 32, .dynamic_shared_bytes = bytes};
}

}  // namespace

TEST(Occupancy, RegistersRoundUpToEightAThread) {
  EXPECT_EQ(blocks_on("8.0", {256, 32}), 8);
  EXPECT_EQ(blocks_on("8.0", {256, 33}), 6);
}

TEST(Occupancy, EachSubPartitionHoldsWholeWarps) {
  EXPECT_EQ(blocks_on("8.0", {224, 92}), 2);
  EXPECT_NEAR(on("8.0", {224, 92}).occupancy, 0.219, 0.0005);
  EXPECT_EQ(blocks_on("8.0", {288, 200}), 0);
  EXPECT_THAT(on("8.0", {257, 255}).limiters(), ElementsAre(Limit::registers));
  EXPECT_EQ(blocks_on("8.0", {257, 255}), 0);
}

TEST(Occupancy, SharedMemoryHasAReserveAndAUnit) {
  EXPECT_EQ(blocks_on("8.6", with_shared(51200)), 1);
  EXPECT_EQ(blocks_on("8.6", with_shared(50176)), 2);
  EXPECT_EQ(blocks_on("8.6", with_shared(19456)), 5);
  EXPECT_EQ(blocks_on("8.6", with_shared(19457)), 4);
  EXPECT_EQ(blocks_on("rtx-3090", with_shared(110592)), 0);
  EXPECT_EQ(blocks_on("rtx-3090", with_shared(101376)), 1);
  EXPECT_EQ(blocks_on("rtx-3090", with_shared(101377)), 0);
  EXPECT_EQ(blocks_on("a100-sxm-80", with_shared(110592)), 1);
}

TEST(Occupancy, OnlyDynamicMemoryCanOptIn) {
  Block block = with_shared(49153);
  EXPECT_EQ(blocks_on("8.0", block), 3);
  EXPECT_TRUE(on("8.0", block).needs_opt_in);
  block.opt_in = false;
  EXPECT_EQ(blocks_on("8.0", block), 0);
  EXPECT_EQ(blocks_on("8.0", {.threads = 128, .static_shared_bytes = 49153}), 0);
}

TEST(Occupancy, TheCarveOutRoundsUpAndGrowsToFitOneBlock) {
  Block block = with_shared(16384);
  for (const auto& [carveout, blocks] : {std::pair{-1, 9}, {25, 3}, {0, 1}}) {
    block.carveout = carveout;
    EXPECT_EQ(blocks_on("8.0", block), blocks);
  }
}

TEST(Occupancy, BarriersCountFromHopperOn) {
  EXPECT_EQ(blocks_on("9.0", {.threads = 128, .registers = 32, .barriers = 16}), 4);
  EXPECT_EQ(blocks_on("8.0", {.threads = 128, .registers = 32, .barriers = 16}), 16);
  EXPECT_EQ(blocks_on("12.0", {.threads = 64, .registers = 32, .barriers = 1}), 24);
  EXPECT_EQ(blocks_on("12.0", {.threads = 64, .registers = 32, .barriers = 2}), 12);
}

TEST(Occupancy, AllTiedLimitersAreGiven) {
  EXPECT_THAT(on("8.0", {256, 32}).limiters(), ElementsAre(Limit::warps, Limit::registers));
  EXPECT_THAT(on("6.1", {768, 36}).limiters(), ElementsAre(Limit::warps, Limit::registers));
  EXPECT_EQ(on("6.1", {768, 36}).occupancy, 0.75);
}

TEST(Occupancy, TegraHasHalfTheRegistersForABlock) {
  EXPECT_EQ(blocks_on("5.3", {1024, 35}), 0);
  EXPECT_EQ(blocks_on("6.2", {1024, 35}), 0);
  EXPECT_EQ(blocks_on("6.2", {512, 35}), 3);
}

TEST(Occupancy, ChecksWhatNvidiasCalculatorLetsThrough) {
  EXPECT_EQ(blocks_on("9.0", {32, 256}), 0);
  EXPECT_THAT(on("9.0", {.threads = 256, .max_threads = 128}).limiters(),
              ElementsAre(Limit::block_size));
  EXPECT_THAT(error_of([] { on("9.0", {32, -1}); }), HasSubstr("negative"));
}

TEST(Waves, AreFractionalWithALastWave) {
  EXPECT_EQ(waves(300, 200), (Waves{1.5, 2, 0.5}));
  EXPECT_EQ(waves(400, 200), (Waves{2, 2, 1}));
  EXPECT_EQ(waves(400, 0), Waves{});
}

}  // namespace tune::test
