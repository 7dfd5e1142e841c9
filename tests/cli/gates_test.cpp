#include <tests/support/support.hpp>

namespace tune::test {
namespace {

TEST(Gates, ARealKernelThatCrossesARegisterCliffFails) {
  if (!has_program("nvcc")) GTEST_SKIP() << "no nvcc";
  write_file("k.cu", R"(extern "C" __global__ void __launch_bounds__(256) mix(float* x, int n) {
  float sums[LIVE] = {};
  _Pragma("unroll 1") for (int i = 0; i < n; ++i) {
    const float v = x[i * 256 + threadIdx.x];
    _Pragma("unroll") for (int j = 0; j < LIVE; ++j) sums[j] = sums[j] * v + j;
  }
  _Pragma("unroll") for (int j = 0; j < LIVE; ++j) x[j * 256 + threadIdx.x] = sums[j];
})");
  const auto built = [](int live, const std::string& then) {
    return shell("nvcc -cubin -arch=sm_80 k.cu -DLIVE=" + std::to_string(live) + " && " + then);
  };
  ASSERT_EQ(built(84, "tune lock k.cubin").status, 0);
  EXPECT_EQ(built(88, "tune check").status, 0);
  EXPECT_EQ(built(8, "tune check").status, 0);
  const Finished cliff = built(140, "tune check");
  EXPECT_EQ(cliff.status, 1);
  EXPECT_THAT(cliff.out, AllOf(HasSubstr("mix"), HasSubstr("128")));
  EXPECT_EQ(shell("rm k.cubin; tune check").status, 1);
}

TEST(Gates, ASpecIsCheckedAndAWaiverNeedsAReason) {
  ASSERT_EQ(shell("cp " + source_path("examples/blur.toml") +
                  " . && tune lock blur.toml --device h100-sxm && tune check")
                .status,
            0);
  const Finished failed =
      shell("sed -i 's/24 + 4/100 + 4/' blur.toml && tune check --format junit");
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.out, HasSubstr("<failure"));
  const std::string lock =
      contents_of(scratch_folder() / "tune.lock") + "[[waiver]]\nkernel = 'blur'\n";
  write_file("tune.lock", lock);
  EXPECT_THAT(shell("tune check").err, HasSubstr("reason"));
  write_file("tune.lock", lock + "reason = 'more precise'\n");
  const Finished waived = shell("tune check --format markdown");
  EXPECT_EQ(waived.status, 0);
  EXPECT_THAT(waived.out, HasSubstr("more precise"));
}

}  // namespace
}  // namespace tune::test
