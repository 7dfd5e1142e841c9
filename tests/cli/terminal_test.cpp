#include <libtune/base/text.hpp>
#include <tests/support/build_log.hpp>
#include <tests/support/support.hpp>

#include <sstream>

namespace tune::test {
namespace {

// Of the lines with columns in them. Sentences are left for the terminal to wrap.
std::size_t widest_row(const std::string& text) {
  std::size_t widest = 0;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.find("  ") != std::string::npos) widest = std::max(widest, line.size());
  }
  return widest;
}

TEST(Terminal, TablesFit) {
  write_file("b.log", LoggedKernel{std::string(150, 'k')}.text());
  write_file("p.csv", "m\n64\n");
  for (const std::string& command :
       std::vector<std::string>{"rank matmul --device h100-sxm",
                                "rank " + source_path("examples/sgemm.toml") + " --device t4",
                                "batch matmul --problems p.csv --device t4", "inspect b.log",
                                "devices", "devices --architectures", "rank --help"}) {
    for (const std::size_t width : {60, 80, 120}) {
      const Finished run = shell(fmt::format("COLUMNS={} tune {}", width, command));
      EXPECT_EQ(run.status, 0) << run.err;
      EXPECT_LE(widest_row(run.out), width) << run.out;
    }
  }
}

TEST(Terminal, TheLeastUsefulColumnsGoFirstAndAPipeGetsAll) {
  const std::string rank = "tune rank matmul --device h100-sxm";
  EXPECT_THAT(shell("COLUMNS=130 " + rank).out, HasSubstr("terminal: limited by, grid"));
  const std::string narrow = shell("COLUMNS=80 " + rank).out;
  for (const char* kept : {"BLOCK_K  ", "num_warps  ", "  est. ms"})
    EXPECT_THAT(narrow, HasSubstr(kept));
  EXPECT_THAT(shell("env -u COLUMNS " + rank).out,
              AllOf(HasSubstr("  limited by"), Not(HasSubstr("Left out"))));
  const std::string in_terminal =
      "script -qc 'stty cols 90; env -u COLUMNS " + rank + "' /dev/null";
  EXPECT_THAT(shell(in_terminal).out, HasSubstr("Left out to fit"));
}

}  // namespace
}  // namespace tune::test
