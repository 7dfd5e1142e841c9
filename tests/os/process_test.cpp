#include <libtune/os/process.hpp>
#include <tests/support/support.hpp>

namespace tune::test {

TEST(Process, AHangOrACrashHarmsNoOtherJob) {
  std::vector<std::string> ends(3);
  run_programs(
      {{"sleep", "100"}, {"sh", "-c", "kill -9 $$"}, {"printf", "done"}}, 3, 1,
      [&](std::size_t i, const ProcessResult& result) { ends[i] = result.out + result.failure; });
  EXPECT_THAT(ends, ElementsAre("timed out after 1 s", HasSubstr("killed by signal 9"), "done"));
}

TEST(Process, ProgramsGetTheirArgumentsUntouchedAndEndlessOutputIsBounded) {
  EXPECT_EQ(run_program({"echo", "$HOME; a b"}, 60).out, "$HOME; a b\n");
  EXPECT_EQ(run_program({"false"}, 60).failure, "exited with status 1");
  EXPECT_LE(run_program({"yes"}, 0.2).out.size(), 1 << 20);
  EXPECT_THAT(error_of([] { run_program({"no-such-program"}, 1); }), HasSubstr("no such program"));
}

}  // namespace tune::test
