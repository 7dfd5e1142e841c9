#include <tests/support/support.hpp>

namespace tune::test {

TEST(SpaceCommand, CountsAndListsWithoutReadingTheLaunch) {
  write_file("s.toml",
             "constraints = ['a != 2']\nparameters = {a = [1, 2, 10], b = ['x', "
             "'y']}\nlaunch.nonsense = 1");
  EXPECT_EQ(shell("tune space s.toml --count").out, "4\n");
  EXPECT_EQ(shell("tune space s.toml").out, " a  b\n 1  x\n 1  y\n10  x\n10  y\n");
  EXPECT_EQ(shell("tune space s.toml --limit 1 --format csv").out, "a,b\n1,x\n");
  EXPECT_EQ(shell("tune space s.toml --at 3 --format csv").out, "a,b\n10,y\n");
  EXPECT_EQ(Json(shell("tune space s.toml --sample 3 --format json").out)["configs"].items().size(),
            3);
  EXPECT_EQ(shell("tune space s.toml --set a=2 --count").status, 1);
}

TEST(SpaceCommand, DeviceFactsNeedADevice) {
  write_file("s.toml", "parameters.blocks = 'range(device.sm_count)'");
  EXPECT_EQ(shell("tune space s.toml --count --device t4").out, "40\n");
  EXPECT_THAT(shell("tune space s.toml --count").err, HasSubstr("give --device"));
}

TEST(DevicesCommand, ListsTheCatalogueAndWritesDeviceFiles) {
  EXPECT_THAT(shell("tune devices").out, HasSubstr("NVIDIA H100 80GB HBM3"));
  EXPECT_THAT(shell("tune devices --architectures --format csv").out, HasSubstr("sm_120,"));
  const Finished run = shell("tune devices l4 > mine.toml && tune devices mine.toml --format json");
  EXPECT_EQ(Json(run.out)["devices"].items().at(0).at("sm_count").number(), 58);
}

}  // namespace tune::test
