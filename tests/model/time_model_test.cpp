#include <libtune/model/detail/access_pattern.hpp>
#include <libtune/tune.hpp>
#include <tests/support/support.hpp>

#include <map>
#include <numeric>
#include <set>

namespace tune::test {
namespace {

// One block on each SM of an A100 unless the spec says otherwise, so that figures can be worked by
// hand.
std::vector<Candidate> timed(const std::string& work, const std::string& parameters = "x = [1]",
                             const std::string& grid = "108") {
  return rank(parse_kernel("[parameters]\n" + parameters + "\n[launch]\nblock = 1024\ngrid = '" +
                           grid + "'\n[work]\n" + work),
              find_device("a100-sxm-80"))
      .results;
}

double part_of(const Candidate& candidate, std::string_view name) {
  return std::ranges::find(candidate.breakdown, name, &ScorePart::name)->value;
}

}  // namespace

TEST(AccessPattern, BankConflictsAreTheTextbookOnes) {
  const auto ways = [](double bytes, double stride, double row_stride = 0,
                       double row_threads = 1024) {
    return model::transactions({32, 4, 32},
                               model::Pattern<double>{bytes, stride, row_stride, row_threads});
  };
  EXPECT_EQ(ways(4, 4), 1);
  EXPECT_EQ(ways(4, 0), 1);
  EXPECT_EQ(ways(4, 8), 2);
  EXPECT_EQ(ways(4, 4 * 32), 32);
  EXPECT_EQ(ways(4, 4 * 33), 1);
  EXPECT_EQ(ways(16, 16), 4);
  EXPECT_EQ(ways(4, 4, 4 * 32, 16), 2);
  EXPECT_EQ(ways(4, 4, 4 * 48, 16), 1);
}

TEST(AccessPattern, ItIsWhatListingEveryByteGives) {
  Random random(3);
  for (int round = 0; round < 3000; ++round) {
    const model::Division division{random.pick({32, 64}), random.pick({4, 32, 128}),
                                   random.pick({1, 16, 32})};
    const int bytes = random.pick({1, 2, 4, 8, 12, 16});
    const double stride = random.between(0, random.pick({16, 400})) / 2.0;
    const int row_stride = random.between(0, random.pick({64, 3000}));
    const int row_threads = random.between(1, random.pick({8, 200}));
    const int warps = std::min(4, row_threads / std::gcd(row_threads, division.warp_size));
    double total = 0;
    for (int first = 0; first < warps * division.warp_size; first += division.warp_size) {
      std::map<int, std::set<int>> units_by_bank;
      for (int thread = first; thread < first + division.warp_size; ++thread) {
        const int start =
            static_cast<int>(thread % row_threads * stride) + thread / row_threads * row_stride;
        for (int byte = start; byte < start + bytes; ++byte) {
          const int unit = byte / division.unit_bytes;
          units_by_bank[unit % division.banks].insert(unit);
        }
      }
      std::size_t most = 0;
      for (const auto& [bank, units] : units_by_bank) most = std::max(most, units.size());
      total += static_cast<double>(most);
    }
    const model::Pattern<double> pattern{1.0 * bytes, stride, 1.0 * row_stride, 1.0 * row_threads};
    ASSERT_EQ(model::transactions(division, pattern), total / warps) << round;
  }
}

TEST(AccessPattern, SectorsAreTheTextbookOnes) {
  const auto sectors = [](double stride) {
    return model::transactions({32, 32}, model::Pattern<double>{4, stride, 0, 1024});
  };
  EXPECT_THAT((std::array{sectors(0), sectors(4), sectors(8), sectors(4096)}),
              ElementsAre(1, 4, 8, 32));
}

TEST(TimeModel, TensorMemoryLimitsResidencyOnlyWhereThereIsAny) {
  const Kernel kernel = parse_kernel(R"(parameters.columns = [0, 128, 256, 512, 544]
      launch = {block = 128, grid = 100000}
      resources.tensor_memory_columns = "columns")");
  const auto blocks_by_columns = [&](const char* device) {
    std::map<Value, int> blocks;
    for (const Candidate& result : rank(kernel, find_device(device)).results)
      blocks[result.config["columns"]] = result.occupancy.active_blocks_per_sm;
    return blocks;
  };
  EXPECT_EQ(blocks_by_columns("b200"),
            (std::map<Value, int>{{0, 16}, {128, 4}, {256, 2}, {512, 1}}));
  EXPECT_EQ(blocks_by_columns("h100-sxm").at(544), 16);
}

TEST(TimeModel, EachUnitsTimeFollowsFromThePublishedPeak) {
  const double threads = 108 * 1024;
  const Candidate flops = timed("fp32 = 1e6\nindependent = 8")[0];
  EXPECT_EQ(flops.bottleneck(), "issue");
  EXPECT_NEAR(2e6 * threads / (part_of(flops, "issue") * 1e9), 19.5, 0.05);  // TFLOPS
  EXPECT_NEAR(2e6 * threads / (part_of(timed("fp64 = 1e6")[0], "issue") * 1e9), 9.7, 0.05);
  EXPECT_NEAR(2e9 * 108 / (part_of(timed("tensor_fp16 = 1e9")[0], "tensor") * 1e9), 312, 0.5);
  EXPECT_NEAR(2e9 * 108 / (part_of(timed("tensor_tf32 = 1e9")[0], "tensor") * 1e9), 156, 0.5);
  const Candidate copy = timed("global_loads = {count = 1000, bytes = 16}")[0];
  EXPECT_EQ(copy.bottleneck(), "dram");
  EXPECT_NEAR(16e3 * threads / (part_of(copy, "dram") * 1e6), 2039, 0.5);  // GB/s
  for (const ScorePart& part : copy.breakdown) EXPECT_LE(part.value, copy.score);
}

TEST(TimeModel, WhatIsKnownToHelpRanksFirst) {
  const std::string loop = "steps = 100\nfp32 = 16\n";
  const std::map<std::string, std::string> helps{
      {"coalescing", loop + "global_loads = {stride = '4 if x else 128'}"},
      {"padding", loop + "shared_loads = {count = 16, stride = '4 * (32 + x)'}"},
      {"pipelining", loop + "global_loads = 1\nstages = '1 + 2 * x'"},
      {"fewer barriers", loop + "barriers = '2 - x'"},
      {"reuse in L1", loop + "global_loads = 8\nfootprint_bytes = '4096 if x else 32768'"},
      {"not spilling", loop + "[resources]\nregisters = '64 if x else 80'\nmax_threads = 1024"}};
  for (const auto& [what, work] : helps) {
    const auto results = timed(work, "x = [0, 1]");
    EXPECT_EQ(results.at(0).config["x"], Value(1)) << what;
    EXPECT_LT(results[0].score, results.at(1).score) << what;
  }
}

TEST(TimeModel, ABlockPastAWaveCostsAboutAWave) {
  const auto results = timed("fp32 = 1e5\n[resources]\nregisters = 64", "x = [109, 108]", "x");
  EXPECT_GT(results.at(1).score, 1.9 * results[0].score);
}

TEST(TimeModel, RegistersPastTheCapSpillAndStillLaunch) {
  const Candidate result =
      timed("fp32 = 1\n[resources]\nregisters = 300\nmax_threads = 1024").at(0);
  EXPECT_EQ(result.registers(), 64);
  EXPECT_EQ(result.spilled_registers, 236);
}

TEST(TimeModel, AnUnknownRateOrABadFactIsAnError) {
  EXPECT_THAT(
      error_of([] { rank(read_kernel("stencil"), with_sm_count(find_device("sm_61"), 20)); }),
      HasSubstr("needs the boost_mhz"));
  EXPECT_THAT(error_of([] { timed("steps = 'x - 2'"); }),
              HasSubstr("work.steps: in 'x - 2': it must be at least 0"));
  EXPECT_THAT(error_of([] { timed("global_loads = {strid = 4}"); }),
              HasSubstr("did you mean 'stride'"));
}

TEST(TimeModel, ScoresAreTheSameBitsOnEveryVectorTargetAndInEveryLoopOrder) {
  const Kernel kernel = read_kernel(source_path("examples/sgemm.toml"));
  const Ranking all = rank(kernel, find_device("rtx-3090"), {.top = all_results});
  EXPECT_TRUE(std::ranges::is_sorted(all.results, {}, &Candidate::score));
  for_each_vector_target([&] {
    for_each_thread_count([&](int threads) {
      const Ranking top =
          rank(kernel, find_device("rtx-3090"), {.top = 40, .run = {.threads = threads}});
      EXPECT_TRUE(std::ranges::equal(top.results, std::span(all.results).first(40)));
    });
  });
}

}  // namespace tune::test
