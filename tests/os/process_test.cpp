#include <libtune/os/process.hpp>
#include <tests/support/support.hpp>

#include <unistd.h>

#include <csignal>

namespace tune::test {

TEST(Process, AHangOrACrashHarmsNoOtherJob) {
  std::vector<std::string> ends(3);
  const auto job = [](std::size_t i) {
    if (i == 0) pause();
    if (i == 1) std::raise(SIGKILL);
    return std::string("done");
  };
  run_isolated(3, 3, 1, job, [&](std::size_t i, const ProcessResult& result) {
    ends[i] = result.out + result.failure;
  });
  EXPECT_THAT(ends, ElementsAre("timed out after 1 s", HasSubstr("killed by signal 9"), "done"));
}

TEST(Process, ProgramsGetTheirArgumentsUntouchedAndEndlessOutputIsBounded) {
  EXPECT_EQ(run_program({"echo", "$HOME; a b"}, 60).out, "$HOME; a b\n");
  EXPECT_EQ(run_program({"false"}, 60).failure, "exited with status 1");
  EXPECT_LE(run_program({"yes"}, 0.2).out.size(), 1 << 20);
  EXPECT_THAT(error_of([] { run_program({"no-such-program"}, 1); }), HasSubstr("no such program"));
}

}  // namespace tune::test
