#include <tests/support/build_log.hpp>
#include <tests/support/support.hpp>

namespace tune::test {
namespace {

const LoggedKernel fill;

std::string lock_text() { return contents_of(scratch_folder() / "tune.lock"); }

// Locks the first log, and checks the second in its place.
Finished checked(const std::string& before, const std::string& after,
                 const std::string& options = "--block 256") {
  write_file("b.log", before);
  const Finished lock = shell("rm -f tune.lock; tune lock b.log " + options);
  EXPECT_EQ(lock.status, 0) << lock.err;
  write_file("b.log", after);
  return shell("tune check");
}

MATCHER_P(FailsWith, text, "") {
  *result_listener << arg.out << arg.err;
  return arg.status == 1 && arg.out.find(text) != std::string::npos;
}

TEST(Lock, InventsNoBlockSizeAndHoldsAKernelWithoutOneToEverySize) {
  EXPECT_EQ(checked(fill.text(), LoggedKernel{.registers = 30}.text(), "").status, 0);
  EXPECT_THAT(lock_text(), Not(HasSubstr("\nthreads")));
  // At 1,024 threads, 40 registers and 64 both leave one block.
  const std::string before = LoggedKernel{.registers = 40}.text();
  const std::string after = LoggedKernel{.registers = 64}.text();
  EXPECT_THAT(checked(before, after, ""),
              FailsWith("with 256 threads, blocks per SM fell from 6 to 4"));
  EXPECT_EQ(checked(before, after, "--block 1024").status, 0);
  EXPECT_EQ(checked(before, after, "--block 'fi*=1024' --block 256").status, 0);
}

TEST(Lock, KeepsAnEditedBlockSize) {
  checked(LoggedKernel{.registers = 40}.text(), LoggedKernel{.registers = 64}.text());
  EXPECT_EQ(shell("sed -i 's/^threads = 256/threads = 1024/' tune.lock; tune check").status, 0);
  ASSERT_EQ(shell("tune lock; tune lock b.log --block 256").status, 0);
  EXPECT_THAT(lock_text(), HasSubstr("threads = 1024"));
  ASSERT_EQ(shell("tune lock --block fill=64").status, 0);
  EXPECT_THAT(lock_text(), HasSubstr("threads = 64"));
}

TEST(Lock, EachKernelKeepsItsBoundsAndNoneIsLockedThatCannotLaunch) {
  if (!has_program("nvcc")) GTEST_SKIP() << "nvcc is not installed";
  write_file("k.cu",
             "__global__ void __launch_bounds__(64) small(int* x) { *x = 1; }\n__global__ void "
             "any(int* x) { *x = 1; }");
  ASSERT_EQ(shell("nvcc -cubin -arch=sm_90a k.cu && tune lock k.cubin --block 256").status, 0);
  EXPECT_THAT(lock_text(), AllOf(HasSubstr("\nthreads = 64"), HasSubstr("\nthreads = 256"),
                                 Not(HasSubstr("blocks_per_sm = 0"))));
  const std::string before = lock_text();
  EXPECT_THAT(shell("tune lock --block small=256").err,
              HasSubstr("small(int*) on sm_90 cannot launch"));
  EXPECT_EQ(lock_text(), before);
  EXPECT_THAT(shell("tune check").out,
              HasSubstr("2 kernels for sm_90a: not checked for serialised wgmma"));
}

TEST(Lock, LaterCallsAddToIt) {
  write_file("a.log", LoggedKernel{"a"}.text());
  write_file("b.log", LoggedKernel{"b"}.text());
  ASSERT_EQ(
      shell("tune lock a.log --block 64 && tune lock ./b.log b.log && tune lock --device h100-sxm")
          .status,
      0);
  EXPECT_THAT(lock_text(), AllOf(HasSubstr(R"(files = ["a.log", "b.log"])"),
                                 HasSubstr("kernel = \"b\"\ndevice = \"h100-sxm\"\nthreads = 64")));
  EXPECT_THAT(shell("rm a.log; tune lock").err, HasSubstr("--remove"));
  EXPECT_THAT(shell("tune lock --remove a.log").err, HasSubstr("no longer locked: a on h100-sxm"));
  EXPECT_EQ(shell("tune check").status, 0);
}

TEST(Lock, ALargeOneReadsBack) {
  std::string log;
  for (int i = 0; i < 4500; ++i)
    log += LoggedKernel{std::string(4000, 'k') + std::to_string(i)}.text();
  EXPECT_EQ(checked(log, log).status, 0);
  EXPECT_GT(lock_text().size(), 16 << 20);
}

TEST(Check, LocalMemoryAndWgmmaFailWithTrueAdvice) {
  EXPECT_THAT(checked(fill.text(), LoggedKernel{.stack_bytes = 64}.text()),
              FailsWith("rose from 0 to 64 bytes"));
  const Finished spilled = checked(fill.text(), LoggedKernel{.spill_bytes = 1388}.text());
  EXPECT_THAT(spilled, FailsWith("spills rose from 0 to 1388 bytes"));
  EXPECT_THAT(spilled.out,
              AllOf(Not(HasSubstr("347")), Not(HasSubstr("loosen the launch bounds"))));
  const Finished read = checked(
      fill.text(),
      wgmma_message("non wgmma instructions reading accumulator registers in", fill.symbol) +
          fill.text());
  EXPECT_THAT(read, FailsWith("serialised, due to non wgmma instructions reading"));
  EXPECT_THAT(read.out, Not(HasSubstr("free some")));
  EXPECT_THAT(
      checked(fill.text(),
              fill.text() + wgmma_message("insufficient register resources for", fill.symbol)),
      FailsWith("free some registers"));
}

TEST(Check, NewKernelsAndSecondBuildsAreCheckedToo) {
  EXPECT_THAT(checked(fill.text(), fill.text() + LoggedKernel{.registers = 128}.text()),
              FailsWith("fill(float*) #2 on sm_90: blocks per SM fell from 8 to 2"));
  EXPECT_EQ(checked(fill.text() + fill.text(), fill.text()).status, 0);
  EXPECT_THAT(checked(fill.text(), fill.text() + LoggedKernel{"fresh", 255, 2048}.text()),
              FailsWith("it is new, and it spills 2048 bytes"));
  const std::string greedy = fill.text() + LoggedKernel{"fresh", 255}.text();
  EXPECT_EQ(checked(fill.text(), greedy).status, 0);
  EXPECT_THAT(checked(fill.text(), greedy, "--block 512"),
              FailsWith("it is new, and it cannot launch"));
  EXPECT_THAT(checked(fill.text(), greedy, "--block 256 --min-blocks 2"),
              FailsWith("get registers from 255 down to 128"));
  EXPECT_THAT(checked(fill.text(), fill.text(), "--min-blocks 2"),
              FailsWith("its block size is not known"));
  const std::string spiller = LoggedKernel{.spill_bytes = 8}.text();
  EXPECT_EQ(checked(spiller, spiller).status, 0);
  EXPECT_THAT(checked(spiller, spiller, "--no-spills"), FailsWith("it spills 8 bytes"));
}

TEST(Check, AKernelOnAnUnknownTargetMayNotGrow) {
  const std::string before = LoggedKernel{.target = "sm_35"}.text();
  EXPECT_EQ(checked(before, before).status, 0);
  EXPECT_THAT(checked(before, LoggedKernel{.registers = 33, .target = "sm_35"}.text()),
              FailsWith("its target is not known"));
}

TEST(Check, ASpecCannotEscapeByAnEdit) {
  const std::string launch = "\nlaunch = {block = 't', grid = 999}";
  write_file("s.toml", "parameters.t = [64, 128]\nresources.registers = 32" + launch);
  ASSERT_EQ(shell("tune lock s.toml --device t4 && tune check").status, 0);
  for (const auto& [spec, finding] : std::vector<std::array<std::string, 2>>{
           {"parameters.t = [2048]\nresources.registers = 32", "no longer launches"},
           {"parameters.t = [256]\nresources.registers = 32", "it has gone"},
           {"parameters.t = [64, 128]", "no longer known: registers"}}) {
    write_file("s.toml", spec + launch);
    EXPECT_THAT(shell("tune check"), FailsWith(finding));
  }
}

TEST(Check, WaiversTakePatternsAndAnIdleOneIsReported) {
  const char* symbol = "_ZN2ns4gemmILi4EEEvPf";
  checked(LoggedKernel{symbol}.text(), LoggedKernel{symbol, 128}.text());
  const std::string lock = lock_text();
  const auto with_waiver = [&](const std::string& pattern) {
    write_file("tune.lock", lock + "[[waiver]]\nreason = 'known'\nkernel = '" + pattern + "'\n");
    return shell("tune check");
  };
  for (const char* pattern :
       {"gemm", "ns::gemm", "gemm<4>", "ge*", "void ns::gemm<4>(float*)", symbol})
    EXPECT_EQ(with_waiver(pattern).status, 0) << pattern;
  for (const char* pattern : {"gem", "gemm<8>", "void ns::gemm<4>(*)"})
    EXPECT_THAT(with_waiver(pattern), FailsWith("it matches no kernel")) << pattern;
}

const std::string callee =
    "ptxas info    : Function properties for _Z3fibi\n    96 bytes stack frame, 8 bytes spill "
    "stores, 8 bytes spill loads\n";

TEST(Check, ACalleesSpillsAndStackCount) {
  EXPECT_THAT(checked(fill.text(), fill.text() + callee), FailsWith("spills rose from 0 to 8"));
  EXPECT_THAT(shell("tune inspect b.log --format csv").out, HasSubstr(",96,"));
}

TEST(Check, ALogOfSeparateCompilationWithoutTheLinkersFiguresIsNotBelieved) {
  EXPECT_THAT(checked(fill.text(), "nvcc -rdc=true -c k.cu\n" + callee + fill.text()),
              FailsWith("not linked yet"));
  EXPECT_EQ(checked(fill.text(), "nvcc -rdc=true -c k.cu\n" + fill.text()).status, 0);
}

TEST(Check, AStaticKernelKeepsItsNameInAnotherFolder) {
  const auto built = [](const std::string& mark) {
    return LoggedKernel{"__nv_static_25__" + mark + "_4_a_cu_574de375__Z4initPf"}.text();
  };
  const Finished run = checked(built("2795ff57"), built("b87e8ca2"), "--block init=64");
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.out, HasSubstr("not checked against launch bounds"));
}

TEST(Check, DynamicSharedMemoryMayNotBecomeUnknown) {
  checked(fill.text(), fill.text());
  EXPECT_THAT(shell("sed -i '/^registers/a dynamic_shared_bytes = 64' tune.lock; tune check"),
              FailsWith("no longer known: dynamic shared memory"));
}

}  // namespace
}  // namespace tune::test
