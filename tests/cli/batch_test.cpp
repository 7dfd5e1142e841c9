#include <libtune/base/text.hpp>
#include <tests/support/support.hpp>

namespace tune::test {
namespace {

const std::string batch_of_matmul =
    "tune batch matmul --device h100-sxm --top 1 --format jsonl --problems ";

TEST(BatchCommand, AnswersInOrderAndReportsBadRows) {
  write_file("p.csv", "m,n,k\n512,512,512\n64,x,64\n4096,16,4096\n");
  const Finished run = shell(batch_of_matmul + "p.csv");
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("p.csv:3"));
  const std::vector<std::string> lines = split(run.out, "\n");
  ASSERT_EQ(lines.size(), 2U);
  const auto words = [](const std::string& text) { return join(split(text, " \n"), ""); };
  EXPECT_EQ(
      words(lines[1]),
      words(shell("tune rank matmul --device h100-sxm --top 1 --set n=16 --format json").out));
}

TEST(BatchCommand, ReadsFilesAsPeopleSaveThem) {
  write_file("clean.csv", "m,n,k\n512,256,128\n64,64,8192\n");
  const std::string expected = shell(batch_of_matmul + "clean.csv").out;
  ASSERT_THAT(expected, HasSubstr("BLOCK_M"));
  for (const char* text :
       {"\xEF\xBB\xBFM;N;K\r\n512;256;128\r\n;;\r\n64;64;8192\r\n",
        "My shapes\n\nk\tn\tm\n128\t256\t 512\n8192\t64\t64",
        "{\"m\": 512, \"n\": 256, \"k\": 128}\n\n{\"m\": 64, \"n\": 64, \"k\": 8192}\n"}) {
    EXPECT_EQ(shell(batch_of_matmul + write_file("saved", text)).out, expected) << text;
  }
}

TEST(BatchCommand, TheHeaderCompilesAndGivesTheSamePicks) {
  write_file("p.csv", "m,n,dtype\n4096,4096,fp16\n16,8192,bf16\n300,300,tf32\n");
  write_file("use.cpp", R"(#include "picks.hpp"
#include <cstdio>
using namespace tune_lookup::matmul::h100_sxm;
static_assert(find({1, 1, "fp16"}) == nullptr);
int main() {
  for (const Problem p : {Problem{4096, 4096, "fp16"}, Problem{16, 8192, "bf16"}, Problem{300, 300, "tf32"}}) {
    const Config c = find(p)->config;
    std::printf("%ld %ld %ld %u\n", c.BLOCK_M, c.BLOCK_N, c.num_stages, find(p)->grid[0]);
  }
})");
  std::string expected;
  for (const std::string& line : split(shell(batch_of_matmul + "p.csv").out, "\n")) {
    const Json answer(line);
    const Field best = answer["results"].items().at(0);
    for (const char* name : {"BLOCK_M", "BLOCK_N", "num_stages"})
      expected += to_string(best.at("config").at(name).value()) + " ";
    expected += to_string(best.at("grid").items()[0].value()) + "\n";
  }
  const Finished run = shell(
      "tune batch matmul --device h100-sxm --problems p.csv --format header > picks.hpp && c++ "
      "-std=c++17 -Wall -Werror use.cpp && ./a.out");
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(run.out, expected);
}

}  // namespace
}  // namespace tune::test
