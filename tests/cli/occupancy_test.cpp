#include <tests/support/support.hpp>

namespace tune::test {

TEST(OccupancyCommand, OneLaunchHasTheRankingsFieldsAtTheTopLevel) {
  const Json json(shell("tune occupancy --device h200 --block 32x16 --registers 48 --shared 9KiB "
                        "--grid 320 --keep-blocks 3 --format json")
                      .out);
  EXPECT_EQ(json["active_blocks_per_sm"].number(), 2);
  EXPECT_EQ(json["limiters"].items().at(0).text(), "registers");
  EXPECT_EQ(json["limits"].at("warps").number(), 4);
  EXPECT_NEAR(json["waves"].number(), 1.21, 0.005);
  EXPECT_EQ(json["most_registers"].number(), 40);
  EXPECT_EQ(json["to_gain_a_block"].items().at(1).at("registers").number(), 40);
}

TEST(OccupancyCommand, SweepsWithSharedMemoryThatFollowsTheBlock) {
  const Json json(
      shell("tune occupancy --device 8.6 --registers 32 --shared '200 * threads' --format json")
          .out);
  EXPECT_EQ(json["best_block_size"].number(), 480);
  EXPECT_EQ(json["sweep"].items().size(), 32);
  EXPECT_TRUE(json["needs_opt_in"].boolean());
}

TEST(OccupancyCommand, ExitStatusTellsAnswersFromMistakes) {
  const Finished refused = shell("tune occupancy --device rtx-4090 --block 512 --registers 162");
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.out, HasSubstr("threads 512 -> 384, or registers 162 -> 128"));
  EXPECT_EQ(shell("tune occupancy --device sm_61 --block 768 --registers 36").status, 0);
  for (const char* mistake : {"--grid 9", "--block 0", "--block 1x2x3x4", "--registers -1",
                              "--shared=-4", "--shared lots", "--gpc-layout 9,x"}) {
    EXPECT_EQ(shell(std::string("tune occupancy --device sm_61 ") + mistake).status, 2) << mistake;
  }
}

TEST(InitCommand, ItsSpecRanksAndExplainsAndIsNeverOverwritten) {
  EXPECT_EQ(shell("tune init k.toml && tune rank k.toml --device l4").status, 0);
  EXPECT_EQ(shell("tune init k.toml").status, 2);
  const Finished run =
      shell("tune explain k.toml --device l4 --config block_x=16,block_y=1 items=1 --format json");
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(Json(run.out)["verdict"].text(), "rejected");
}

}  // namespace tune::test
