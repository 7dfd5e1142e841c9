#include <libtune/binary/kernel_files.hpp>
#include <libtune/binary/parse.hpp>
#include <tests/support/support.hpp>

namespace tune::test {
namespace {

const std::string build_log = R"([ 50%] Building CUDA object a.o
1>ptxas info    : 0 bytes gmem
1>ptxas info    : Compiling entry function '_Z4blurILi4EEvPf' for 'sm_90a'
ptxas info    : (C7511) Potential Performance Loss: wgmma serialized due to x in the function '_Z4blurILi4EEvPf'
1>ptxas info    : Function properties for _Z4blurILi4EEvPf
    1024 bytes stack frame, 2072 bytes spill stores, 1560 bytes spill loads
1>ptxas info    : Used 255 registers, used 2 barriers, 1040 bytes cumulative stack size, 4096 bytes smem
ptxas info    : Function properties for helper
    16 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads
ptxas info    : Compiling entry function 'f' for 'sm_80'
ptxas info    : Function properties for f
ptxas         .     0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 10 registers, 360 bytes cmem[0]
)";

const char* const two_kernels = R"(
__global__ void __launch_bounds__(256) first(float* x) { __shared__ float s[99]; s[threadIdx.x] = *x; __syncthreads(); *x = s[7]; }
__global__ void second(int* x) { int local[200]; for (int i = 0; i < 200; ++i) local[x[i]] = i; *x = local[*x]; })";

// Anything but an answer or an Error is a fault, as is whatever a sanitizer finds.
void expect_no_harm(const std::string& original,
                    const std::function<void(const std::string&)>& read) {
  Random random(5);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string bytes = original;
    const auto anywhere = [&] {
      return static_cast<std::size_t>(random.between(0, static_cast<int>(bytes.size()) - 1));
    };
    for (int changes = random.between(0, 12); changes > 0; --changes)
      bytes[anywhere()] = static_cast<char>(random.pick({0, 255, random.between(0, 255)}));
    if (round % 3 == 0) bytes.resize(anywhere());
    refused += error_of([&] { read(bytes); }) == "no error" ? 0 : 1;
  }
  EXPECT_GT(refused, 300);
  EXPECT_LT(refused, 3000);
}

}  // namespace

TEST(PtxasLog, ReadsKernelsOutOfAWholeBuildLog) {
  const auto kernels = parse_build_log(build_log, "log");
  ASSERT_EQ(kernels.size(), 2);
  EXPECT_EQ(kernels[0], (CompiledKernel{.symbol = "_Z4blurILi4EEvPf",
                                        .architecture = "sm_90a",
                                        .registers = 255,
                                        .static_shared_bytes = 4096,
                                        .barriers = 2,
                                        .stack_bytes = 1040,
                                        .spill_store_bytes = 2072 + 4,
                                        .spill_load_bytes = 1560 + 4,
                                        .wgmma_serialised = true,
                                        .wgmma_cause = "x"}));
  EXPECT_EQ(kernels[0].name(), "void blur<4>(float*)");
  EXPECT_EQ(std::tuple(kernels[1].name(), kernels[1].registers, kernels[1].barriers,
                       kernels[1].stack_bytes),
            std::tuple("f", 10, std::nullopt, 0));
}

TEST(PtxasLog, ACutOrMixedReportIsAnError) {
  EXPECT_THAT(
      error_of([] { parse_build_log(build_log.substr(0, build_log.find("Used 10")), "log"); }),
      HasSubstr("log:13: the report on 'f' is cut short"));
  EXPECT_THAT(error_of([] {
                parse_build_log(
                    build_log.substr(0, build_log.find("1>ptxas info    : Used")) + build_log,
                    "log");
              }),
              HasSubstr("mixed up"));
  EXPECT_THAT(error_of([] { read_compiled_kernels(write_file("empty.log", "make: done\n")); }),
              HasSubstr("no kernels"));
  expect_no_harm(build_log, [](const std::string& bytes) { parse_build_log(bytes, "log"); });
}

TEST(Cubin, SurvivesTruncationAndMutation) {
  if (!has_program("nvcc")) GTEST_SKIP() << "nvcc is not installed";
  write_file("k.cu", two_kernels);
  ASSERT_EQ(shell("nvcc -cubin -arch=sm_90 k.cu").status, 0);
  const std::string cubin = contents_of(scratch_folder() / "k.cubin");
  EXPECT_THAT(error_of([&] { parse_cubin(cubin.substr(0, cubin.size() / 2), "k.cubin"); }),
              HasSubstr("damaged or cut short"));
  expect_no_harm(cubin, [](const std::string& bytes) { parse_cubin(bytes, "k.cubin"); });
}

TEST(Inspect, ReadsObjectsThroughCuobjdump) {
  if (!has_program("nvcc") || !has_program("cuobjdump"))
    GTEST_SKIP() << "nvcc and cuobjdump are not both installed";
  write_file("k.cu", two_kernels);
  ASSERT_EQ(
      shell("nvcc -c -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90 k.cu")
          .status,
      0);
  EXPECT_EQ(Json(shell("tune inspect k.o --format json").out)["kernels"].items().size(), 4);
  const std::string table = shell("tune inspect k.o --device rtx-3090").out;
  EXPECT_THAT(table, AllOf(HasSubstr("256 (launch bounds)"), HasSubstr("second(int*)"),
                           HasSubstr(" 800 "), HasSubstr(" 396 "), Not(HasSubstr("sm_90"))));
  EXPECT_THAT(shell("tune inspect k.o --device t4").err, HasSubstr("only for sm_80, sm_90"));
}

TEST(Inspect, ReadsATritonCache) {
  if (!has_program("nvcc")) GTEST_SKIP() << "nvcc is not installed";
  write_file("cache/AB/k.json", R"({"name": "k", "shared": 98304, "num_warps": 8})");
  write_file("one.cu", "extern \"C\" __global__ void k(float* x) { *x = 1; }");
  const Json json(
      shell(
          "nvcc -cubin -arch=sm_90 one.cu -o cache/AB/k.cubin && tune inspect cache --format json")
          .out);
  EXPECT_EQ(json["kernels"].items().at(0).at("threads").number(), 256);
  EXPECT_EQ(json["kernels"].items().at(0).at("active_blocks_per_sm").number(), 2);
  EXPECT_EQ(json["kernels"].items().at(0).at("cliff_most").number(), 115712);
}

}  // namespace tune::test
