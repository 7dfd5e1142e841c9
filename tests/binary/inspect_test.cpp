#include <libtune/base/text.hpp>
#include <libtune/binary/inspect.hpp>
#include <libtune/binary/parse.hpp>
#include <libtune/os/cuda_toolkit.hpp>
#include <tests/support/build_log.hpp>
#include <tests/support/support.hpp>

namespace tune::test {
namespace {

// One line for each kernel, with these fields.
std::string inspected(const std::string& arguments, const std::vector<const char*>& fields) {
  const Finished run = shell("tune inspect --format json " + arguments);
  if (run.status == 2) return run.err;
  const Json answer(run.out);
  std::vector<std::string> lines;
  for (const Field& kernel : answer["kernels"].items()) {
    std::vector<std::string> words;
    for (const char* field : fields) {
      if (!kernel.find(field)) words.emplace_back("-");
      for (const Field& value : kernel.each_of(field)) words.push_back(to_string(value.value()));
    }
    lines.push_back(join(words, " "));
  }
  std::ranges::sort(lines);
  return join(lines, "\n");
}

bool has_cuda_tools() { return has_program("nvcc") && has_program("cuobjdump"); }

void write_separate_sources() {
  write_file("caller.cu", R"(extern __device__ float big(const float*);
extern "C" __global__ void top(float* x) { __shared__ float s[512]; s[threadIdx.x] = *x; __syncthreads(); *x = big(x) + s[9]; })");
  write_file("callee.cu", R"(__device__ float big(const float* p) {
  __shared__ float s[1024];
  s[threadIdx.x] = *p;
  __syncthreads();
  float a[90], sum = 0;
  _Pragma("unroll") for (int i = 0; i < 90; ++i) a[i] = p[32 * i];
  _Pragma("unroll 1") for (int j = 0; j < p[1]; ++j) _Pragma("unroll") for (int i = 0; i < 90; ++i) a[i] = a[i] * s[j] + 1;
  _Pragma("unroll") for (int i = 0; i < 90; ++i) sum += a[i];
  return sum;
})");
}

TEST(Inspect, EveryViewOfSeparatelyCompiledCodeHasTheLinkersFigures) {
  if (!has_cuda_tools()) GTEST_SKIP() << "nvcc and cuobjdump are not both installed";
  write_separate_sources();
  for (const std::string targets :
       {"-arch=sm_90",
        "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90a,code=sm_90a"}) {
    ASSERT_EQ(shell("mkdir -p build; cd build; (nvcc " + targets +
                    " -Xptxas -v -dc ../caller.cu ../callee.cu && nvcc " + targets +
                    " -Xnvlink -v -dlink caller.o callee.o -o linked.o) &> ../build.log && ar rc "
                    "all.a *.o && cuobjdump -res-usage linked.o > ../usage.txt")
                  .status,
              0);
    const std::vector fields{"name", "architecture", "registers", "static_shared_bytes", "linked"};
    const std::string truth = inspected("build/linked.o", fields);
    EXPECT_THAT(truth, testing::MatchesRegex("(top sm_[0-9a]+ [1-2][0-9][0-9] 6144 True\n?)+"));
    for (const char* view : {"build.log", "usage.txt", "build"})
      EXPECT_EQ(inspected(view, fields), truth) << view;
    EXPECT_EQ(shell("tune inspect build.log --block 1024").status, 1);
    EXPECT_EQ(inspected("build/caller.o --device h100-sxm", {"static_shared_bytes", "linked"}),
              "2048 False");
  }
  EXPECT_THAT(shell("tune inspect build/caller.o").out, HasSubstr("(unlinked)"));
  EXPECT_THAT(shell("tune lock build/caller.o").err, HasSubstr("it is not linked yet"));
}

TEST(Inspect, ReadsTargetsAndClustersFromCubins) {
  if (!has_program("nvcc")) GTEST_SKIP() << "nvcc is not installed";
  write_file("k.cu",
             "extern \"C\" __global__ void __cluster_dims__(2, 3, 1) k(float* x) { *x = 1; }");
  ASSERT_EQ(shell("for t in 100a 100f; do nvcc -cubin -arch=sm_$t k.cu -o $t.cubin; done").status,
            0);
  EXPECT_EQ(inspected("100a.cubin", {"architecture", "cluster"}), "sm_100a 2 3 1");
  EXPECT_EQ(inspected("100a.cubin --device b200", {"name"}), "k");
  EXPECT_THAT(inspected("100a.cubin --device b300", {}), HasSubstr("only for sm_100a"));
  EXPECT_EQ(inspected("100f.cubin --device b300", {"name"}), "k");

  write_file("100a.json", R"({"shared": 0, "num_warps": 4, "tmem_size": 256})");
  EXPECT_EQ(inspected("100a.cubin", {"active_blocks_per_sm", "limiters"}), "2 tensor_memory");
  write_file("100a.json", R"({"shared": 0, "num_warps": 4, "tmem_size": 640})");
  EXPECT_EQ(shell("tune inspect 100a.cubin").status, 1);
}

TEST(Inspect, ReadsAmdsRemarksAndCodeObjects) {
  if (!has_program("clang-19")) GTEST_SKIP() << "clang-19 is not installed";
  write_file("k.cl",
             R"(__attribute__((reqd_work_group_size(128, 1, 1))) kernel void k(global float* x) {
  local float s[500];
  s[(int)*x] = x[1];
  __asm volatile("" ::: "v99", "a7", "memory");
  x[2] = s[3];
})");
  ASSERT_EQ(
      shell("mkdir cache; clang-19 -target amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -O2 -c k.cl -o "
            "cache/k.hsaco -fcolor-diagnostics -Rpass-analysis=kernel-resource-usage 2> build.log")
          .status,
      0);
  const std::vector fields{"name",
                           "architecture",
                           "registers",
                           "accumulator_registers",
                           "static_shared_bytes",
                           "active_warps_per_sm"};
  EXPECT_EQ(inspected("build.log --device mi250x-gcd --block 128", fields),
            "k gfx90a 100 8 2000 16");
  EXPECT_THAT(contents_of(scratch_folder() / "build.log"), HasSubstr("[waves/SIMD]: 4"));
  EXPECT_EQ(inspected("build.log", fields), "k - 100 8 2000 -");
  EXPECT_THAT(inspected("build.log --device t4", {}), HasSubstr("only for AMD"));
  EXPECT_EQ(inspected("cache", fields), "k gfx90a 100 8 2000 16");
  EXPECT_THAT(inspected("cache --device gfx908", {}), HasSubstr("only for gfx90a"));
}

TEST(Inspect, AnUnknownTargetHidesNoOther) {
  write_file("b.log", LoggedKernel{.target = "sm_35"}.text() +
                          LoggedKernel{.registers = 40, .target = "sm_70"}.text() +
                          LoggedKernel{.target = "sm_107"}.text());
  EXPECT_EQ(inspected("b.log --block 256", {"architecture", "active_blocks_per_sm"}),
            "sm_107 4\nsm_35 -\nsm_70 6");
  EXPECT_THAT(shell("tune inspect b.log").out, HasSubstr("sm_35 is not in the catalogue"));
}

TEST(Inspect, SharedMemoryFollowsEachKernelsOwnBlock) {
  write_file("b.log", LoggedKernel{"_Z1av"}.text() + LoggedKernel{"_Z1bv"}.text());
  EXPECT_EQ(
      inspected("b.log --block 'a=64' --shared '8 * threads'", {"threads", "dynamic_shared_bytes"}),
      "1024 8192\n64 512");
  EXPECT_THAT(inspected("b.log --block c=64", {}), HasSubstr("no kernel matches 'c'"));
}

TEST(BuildLog, DecorationsChangeNothing) {
  const std::string log = LoggedKernel{.spill_bytes = 88}.text();
  for (const auto& [before, after] :
       std::vector<std::array<std::string, 2>>{{"\x1b[0;1m", "\x1b[0m\x1b[K\n"},
                                               {"  3>CUDACOMPILE : ", " [C:\\b\\x.vcxproj]\r\n"},
                                               {"2027-01-02T10:00:00.1Z #9 1.5 ", "\r"}}) {
    std::string decorated;
    for (const std::string& line : split(log, "\n")) decorated += before + line + after;
    EXPECT_EQ(parse_build_log(decorated, "log"), parse_build_log(log, "log")) << decorated;
  }
  EXPECT_EQ(parse_build_log(log, "log").at(0).spill_store_bytes, 88);
}

TEST(BuildLog, KnowsEveryWgmmaMessageOfTheInstalledPtxas) {
  const auto ptxas = compile::find_toolkit_program("ptxas");
  if (!ptxas) GTEST_SKIP() << "ptxas is not installed";
  const std::vector<std::string> messages =
      split(shell("grep -ao \"wgmma[a-z._ ]* serialized[^%]*\" " + *ptxas).out, "\n");
  ASSERT_GE(messages.size(), 10);
  for (const std::string& message : messages) {
    const auto kernels =
        parse_build_log("ptxas info : (C7500) " + message + "k'\n" + LoggedKernel{"k"}.text() +
                            LoggedKernel{"other"}.text(),
                        "log");
    EXPECT_EQ(kernels.at(0).wgmma_serialised, true) << message;
    EXPECT_THAT(join(split(message, " "), " "),
                HasSubstr("due to " + kernels[0].wgmma_cause + " "));
    EXPECT_EQ(kernels.at(1).wgmma_serialised, false);
  }
}

TEST(BuildLog, AWgmmaMessageOnACalleeReachesItsCaller) {
  const std::string callee =
      "ptxas info    : Function properties for helper\n    0 bytes stack frame\n";
  const auto kernels =
      parse_build_log(wgmma_message("ill formed pipeline stage in", "helper") +
                          LoggedKernel{"a"}.text() + LoggedKernel{"b"}.text() + callee,
                      "log");
  EXPECT_EQ(kernels.at(0).wgmma_serialised, false);
  EXPECT_EQ(kernels.at(1).wgmma_cause, "ill formed pipeline stage, in its callee 'helper'");
}

}  // namespace
}  // namespace tune::test
