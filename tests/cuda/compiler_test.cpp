#include <libtune/cuda/compiler.hpp>
#include <libtune/tune.hpp>
#include <tests/support/support.hpp>

namespace tune::test {
namespace {

#define SKIP_WITHOUT_NVRTC() \
  if (!can_compile()) GTEST_SKIP() << "NVRTC is not installed"

// It holds A * B values at once.
const char* const hungry_source = R"(
extern "C" __global__ void hungry(volatile float* x) {
  float held[A * B];
#pragma unroll
  for (int i = 0; i < A * B; ++i) held[i] = x[i];
#pragma unroll
  for (int i = 0; i < A * B; ++i) x[i] = held[i];
})";

Artifact compiled_once(const std::string& file, const std::vector<std::string>& include = {},
                       const char* target = "sm_90") {
  return nvrtc_compiler({.file = file, .include = include}, find_architecture(target),
                        {.cache_folder = scratch_folder() / "cache"})({{}})[0];
}

}  // namespace

TEST(Compile, ATenthOfTheCompilesFindsWhatCompilingEverythingDoes) {
  SKIP_WITHOUT_NVRTC();
  write_file("hungry.cu", hungry_source);
  // Larger tiles and blocks look better and better, until their registers are known.
  const Kernel kernel = read_kernel(write_file("hungry.toml", R"-(
    source.file = "hungry.cu"
    parameters = {A = "range(1, 14)", B = "range(1, 9)", T = [256, 384, 512, 768, 1024]}
    launch = {block = "T", grid = "cdiv(2**28, T * A * B)"}
    work = {steps = 100, fp32 = "A * B", independent = "A * B", shared_loads = "A + B", footprint_bytes = "sqrt(T) * 64 * (A + B)", dram_bytes = 0})-"));
  const Device device = find_device("h100-sxm");
  const auto new_compiler = [&] {
    return nvrtc_compiler(kernel.source, device.architecture,
                          {.cache_folder = scratch_folder() / "cache"});
  };
  const Ranking partial = rank(kernel, device, {.compile = {new_compiler(), 52}});
  ASSERT_EQ(partial.counts.valid, 520);

  // T does not change the code, so this stands for compiling everything.
  std::vector<NamedValues> shapes;
  for (int i = 0; i < 13 * 8; ++i) shapes.push_back({{"A", 1 + i / 8}, {"B", 1 + i % 8}});
  std::string registers;
  for (const Artifact& result : new_compiler()(shapes)) {
    registers += std::to_string(result.kernel.value().registers) + ",";
  }
  Kernel informed = kernel;
  informed.resources.registers = {"[" + registers + "][8 * (A - 1) + B - 1]"};
  const auto launches = [&](const Candidate& c) {
    return explain(informed, device, c.config.named_values()).candidate.rank > 0;
  };
  EXPECT_FALSE(std::ranges::all_of(rank(kernel, device).results, launches));
  ASSERT_EQ(partial.results.size(), 10);
  EXPECT_TRUE(std::ranges::all_of(partial.results, launches));
  EXPECT_EQ(partial.results[0].registers_origin, Origin::compiled);
  EXPECT_LE(partial.results[0].score, 1.02 * rank(informed, device).results[0].score);
  EXPECT_LE(partial.compilation->tried, 52);

  const Ranking again = rank(kernel, device, {.compile = {new_compiler(), 52}});
  EXPECT_EQ(again.compilation->from_cache, again.compilation->tried);
  EXPECT_EQ(again.results, partial.results);
}

TEST(Compile, TheCacheFollowsEveryHeaderAndSurvivesDamage) {
  SKIP_WITHOUT_NVRTC();
  const std::string file = write_file("k.cu",
                                      "#include \"outer.h\"\n__global__ void k(int* x) { "
                                      "__shared__ int s[SIZE]; s[x[0]] = 1; x[1] = s[x[2]]; }");
  write_file("outer.h", "#include <inner.h>");
  write_file("second/inner.h", "#define SIZE 10");
  const auto now = [&] {
    const Artifact result =
        compiled_once(file, {scratch_folder() / "first", scratch_folder() / "second"});
    return std::pair(result.kernel.value().static_shared_bytes, result.from_cache);
  };
  EXPECT_EQ(now(), std::pair(40, false));
  EXPECT_EQ(now(), std::pair(40, true));
  write_file("second/inner.h", "#define SIZE 20");
  EXPECT_EQ(now(), std::pair(80, false));
  write_file("first/inner.h", "#define SIZE 30");
  EXPECT_EQ(now(), std::pair(120, false));
  shell("sed -i s/120/121/ cache/*");
  EXPECT_EQ(now(), std::pair(120, false));
  write_file("outer.h", "#define NAME <inner.h>\n#include NAME");
  now();
  EXPECT_EQ(now(), std::pair(120, false));
}

TEST(Compile, CudasOwnHeadersAreFoundAndCached) {
  SKIP_WITHOUT_NVRTC();
  const std::string file =
      write_file("k.cu", "#include <cuda_fp16.h>\n__global__ void k(half* x) { *x = *x * *x; }");
  EXPECT_EQ(compiled_once(file).failure, "");
  EXPECT_TRUE(compiled_once(file).from_cache);
  EXPECT_FALSE(compiled_once(file, {}, "sm_80").from_cache);
}

TEST(Compile, AFailedOrHungCompileRejectsThatConfigurationAlone) {
  SKIP_WITHOUT_NVRTC();
  write_file("k.cu",
             "#if MODE == 2\n#error mode two is broken\n#elif MODE == 3\n#include "
             "\"never\"\n#endif\n__global__ void k() {}");
  // Reading a pipe that nothing writes to hangs for good.
  const std::string command =
      "tune rank k.cu --block 64 --grid 1 --device t4 --compile-timeout 3 --format json -D MODE=";
  const Finished run = shell("mkfifo never && " + command + "1,2,3,4");
  const Json json(run.out);
  EXPECT_EQ(json["results"].items().size(), 2);
  EXPECT_TRUE(json["results"].items().at(0).at("compiled").boolean());
  EXPECT_THAT(run.out, AllOf(HasSubstr("mode two is broken"),
                             testing::AnyOf(HasSubstr("timed out"), HasSubstr("never"))));
  const Finished hopeless = shell(command + "2");
  EXPECT_EQ(hopeless.status, 2);
  EXPECT_THAT(hopeless.err,
              AllOf(HasSubstr("all 1 compiles failed"), HasSubstr("mode two is broken")));
}

TEST(Compile, OneLineRanksACudaFileFromConcurrentRuns) {
  SKIP_WITHOUT_NVRTC();
  write_file("k.cu", hungry_source);
  const std::string command =
      "tune rank k.cu -D A=1,60 -D B=1,2 -D BX=256,1024 --where 'A * B > 1' --block BX --grid "
      "'cdiv(1048576, BX*A), B' --device h100-sxm --format csv";
  const Finished run = shell(command + " >a & " + command + " >b; wait; cmp a b && cat a");
  EXPECT_EQ(std::ranges::count(run.out, '\n'), 1 + 4) << run.out << run.err;
}

TEST(Compile, WithoutNvrtcItSaysWhatToInstall) {
  const Finished run =
      shell("TUNE_NVRTC=/none tune rank " + source_path("examples/tiled_matmul.toml") +
            " --device t4 --compile 3");
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("pip install nvidia-cuda-nvrtc"));
}

}  // namespace tune::test
