#include <libtune/format/csv_reader.hpp>
#include <libtune/tune.hpp>
#include <tests/support/support.hpp>

namespace tune::test {
namespace {

Ranking template_ranking(const std::string& name, const std::vector<std::string>& settings,
                         const char* device = "a100-sxm-80") {
  Kernel kernel = read_kernel(name);
  for (const std::string& setting : settings) set_value(kernel.space, setting);
  return rank(kernel, find_device(device));
}

}  // namespace

TEST(Templates, EachRanksOnEveryProductAndSaysWhatWasMeasured) {
  ASSERT_THAT(template_names(),
              testing::IsSupersetOf({"matmul", "grouped_matmul", "attention", "stencil",
                                     "reduction", "elementwise", "transpose"}));
  for (const std::string& name : template_names()) {
    const Kernel kernel = read_kernel(name);
    for (const Device& device : products()) {
      const Ranking ranking = rank(kernel, device, {.top = 1});
      ASSERT_EQ(ranking.results.size(), 1) << name << " on " << device;
      EXPECT_LT(ranking.results[0].spilled_registers, 32) << name << " on " << device;
      EXPECT_THAT(ranking.quality, HasSubstr("measured"));
    }
  }
}

TEST(Templates, TheyAgreeWithWhatEveryKernelAuthorKnows) {
  EXPECT_EQ(template_ranking("transpose", {"tile=32"}).results[0].config["padding"], Value(1));
  EXPECT_EQ(template_ranking("elementwise", {}).results[0].bottleneck(), "dram");
  EXPECT_EQ(template_ranking("matmul", {}).results[0].bottleneck(), "tensor");
  EXPECT_GE(template_ranking("matmul", {}).results[0].config["BLOCK_M"], Value(128));
  EXPECT_EQ(template_ranking("matmul", {"m=8"}).results[0].config["BLOCK_M"], Value(16));
  EXPECT_GT(template_ranking("matmul", {"m=64", "n=64", "k=65536", "split_k=true"})
                .results[0]
                .config["SPLIT_K"],
            Value(1));
  EXPECT_EQ(template_ranking("matmul", {"batch=7", "dtype=fp8", "b_transposed=1"}, "h100-sxm")
                .results[0]
                .grid[2],
            7);
  EXPECT_THAT(error_of([] { template_ranking("matmul", {"dtype=fp64"}); }),
              AllOf(HasSubstr("'dtype' must be one of"), HasSubstr("not 'fp64'")));
  EXPECT_THAT(error_of([] { read_kernel("matmull"); }), HasSubstr("did you mean 'matmul'"));
}

TEST(Templates, MatmulHasTheSharedMemoryOfRecordedTritonCompiles) {
  if (data_path("samples").empty()) GTEST_SKIP() << "TUNE_DATA does not have the samples";
  CsvReader file(data_path("samples/triton-resources.csv"), {"cc"});
  int compared = 0;
  while (const auto row = file.next()) {
    const auto& c = row->cells;
    if (c[7] != "fp16") continue;
    const std::string size = c[6] == "1" ? "4096" : "4095";
    const Ranking ranking =
        template_ranking("matmul",
                         {"BLOCK_M=" + c[1], "BLOCK_N=" + c[2], "BLOCK_K=" + c[3],
                          "num_warps=" + c[4], "num_stages=" + c[5], "n=" + size, "k=" + size},
                         ("sm_" + c[0]).c_str());
    EXPECT_NEAR(static_cast<double>(ranking.results.at(0).shared_bytes().value()), std::stod(c[8]),
                16)
        << "line " << row->line;
    ++compared;
  }
  EXPECT_GE(compared, 30);
}

}  // namespace tune::test
