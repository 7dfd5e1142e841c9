#include <tests/support/support.hpp>

namespace tune::test {
namespace {

const std::string search_blur =
    "tune search " + source_path("examples/blur.toml") + " --device h100-sxm --format json ";

std::size_t trials_of(const Finished& run) { return Json(run.out)["trials"].items().size(); }

TEST(SearchCommand, ResumesAKilledSearchButNeverReusesOneUnasked) {
  write_file("bench",
             "#!/bin/sh\necho $1 >> calls\n[ $(wc -l < calls) = 4 ] && kill -9 $PPID\necho warming "
             "up\necho $1\n");
  const std::string command = search_blur + "--budget 6 --run './bench {bx}.{by}'";
  EXPECT_NE(shell("chmod +x bench; " + command).status, 0);
  EXPECT_EQ(trials_of(shell(command + " --resume")), 6U);
  EXPECT_EQ(shell("wc -l < calls").out, "7\n");
  EXPECT_EQ(trials_of(shell(command + " --warm-start store")), 6U);
  EXPECT_EQ(shell("wc -l < calls").out, "13\n");
}

TEST(SearchCommand, KeepsWhyTrialsFailed) {
  const auto error = [](const std::string& options) { return shell(search_blur + options).err; };
  EXPECT_THAT(
      error("--run 'sh -c \"echo no GPU >&2; exit 3\"'"),
      AllOf(HasSubstr("first 5 trials all failed"), HasSubstr("status 3"), HasSubstr("no GPU")));
  EXPECT_THAT(error("--run 'echo fast'"), HasSubstr("not a time"));
  EXPECT_THAT(error("--run 'sleep 9' --timeout 0.05 --budget 1"), HasSubstr("failed"));
  EXPECT_THAT(error("--run 'echo {bz}'"), HasSubstr("{bz}"));
}

TEST(SearchCommand, AValueIsOneArgumentAndNeverRuns) {
  write_file("s.toml",
             "parameters = {v = ['a b; touch bad $(touch bad)']}\nlaunch = {block = 32, grid = 1}");
  const Finished run = shell(
      "tune search s.toml --device sm_90 --format json --run \"sh -c 'echo \\$#' sh {v}\" && test "
      "! -e bad");
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(Json(run.out)["best"].at("time_ms").number(), 1);
}

TEST(SearchCommand, ReplaysItsOwnExportsAndStoresNothing) {
  for (const std::string format : {"csv", "t4"}) {
    ASSERT_EQ(shell("tune search " + source_path("examples/blur.toml") +
                    " --device h100-sxm --store s.db --budget 9 --run 'echo {bx}' --format " +
                    format + " > run")
                  .status,
              0);
    const Finished run = shell(search_blur + "--replay run && test ! -e .local");
    ASSERT_EQ(run.status, 0) << run.err;
    EXPECT_EQ(trials_of(run), 9U);
  }
  EXPECT_THAT(shell(search_blur + "--run 'echo 1' --store run").err, HasSubstr("not a database"));
}

}  // namespace
}  // namespace tune::test
