#include <libtune/tune.hpp>
#include <tests/support/support.hpp>

namespace tune::test {
namespace {

std::vector<int> clusters_on(const char* name, int blocks_per_sm, const std::vector<int>& sizes) {
  const Device device = find_device(name);
  std::vector<int> counts;
  for (const int size : sizes)
    counts.push_back(resident_clusters(device, gpc_layout(device), blocks_per_sm, size));
  return counts;
}

}  // namespace

// The figures are published results of cudaOccupancyMaxActiveClusters; docs/occupancy.md has the
// sources.
TEST(Clusters, TheH100NvlLayoutGivesItsPublishedCounts) {
  EXPECT_THAT(clusters_on("h100-nvl", 1, {2, 4, 8, 16}), ElementsAre(66, 30, 15, 7));
  EXPECT_THAT(clusters_on("h100-nvl", 2, {2, 4, 8, 16}), ElementsAre(132, 62, 30, 14));
}

TEST(Clusters, AssumedLayoutsGiveThePublishedCounts) {
  EXPECT_THAT(clusters_on("h100-sxm", 2, {8}), ElementsAre(30));
  EXPECT_THAT(clusters_on("h200", 1, {4, 8}), ElementsAre(30, 15));
  EXPECT_THAT(clusters_on("b200", 1, {4, 6, 8, 16}), ElementsAre(33, 22, 15, 7));
  EXPECT_THAT(clusters_on("b300", 1, {4}), ElementsAre(32));
  EXPECT_THAT(clusters_on("gb300", 1, {2, 4, 8}), ElementsAre(76, 36, 15));
}

TEST(Clusters, UnevenGpcsLeaveSmsIdle) {
  const Device device = find_device("h100-sxm");
  const ClusterFit fit = cluster_fit(device, {384, 168, 1000}, 8);
  EXPECT_EQ(fit, (ClusterFit{8, 15, 8000, 12.0 / 64 * 120 / 132, 12, false, true}));
  const ClusterFit given =
      cluster_fit(with_gpc_layout(device, {16, 16, 16, 16, 16, 16, 18, 18}), {384, 168}, 8);
  EXPECT_EQ(given.resident_clusters, 16);
  EXPECT_FALSE(given.layout_is_assumed);
  EXPECT_FALSE(cluster_fit(device, {384, 168}, 2).layout_is_assumed);
  EXPECT_TRUE(cluster_fit(find_device("h100-pcie"), {384, 168}, 4).layout_is_assumed);
}

TEST(Clusters, SizesAndGridsAreChecked) {
  const auto with = [](const char* device, Dimensions cluster, bool opt_in = true,
                       Dimensions grid = {96, 96, 96}) {
    return examine(
        find_device(device),
        {{256, 1, 1},
         {.registers = 32, .dynamic_shared_bytes = opt_in ? 229376 : 0, .opt_in = opt_in},
         grid,
         cluster});
  };
  EXPECT_EQ(with("h100-sxm", {2, 2, 2}).occupancy.active_blocks_per_sm, 1);
  EXPECT_FALSE(with("h100-sxm", {2, 2, 2}).fit->needs_non_portable_opt_in);
  EXPECT_TRUE(with("h100-sxm", {4, 4, 1}).fit->needs_non_portable_opt_in);
  EXPECT_EQ(with("h100-sxm", {16, 1, 1}, false).refusals.at(0).capacity, 8);
  EXPECT_EQ(with("h100-sxm", {32, 1, 1}).refusals.at(0).capacity, 16);
  EXPECT_THAT(with("a100-sxm-80", {2, 1, 1}, false).refusals.at(0).message,
              HasSubstr("no clusters"));
  EXPECT_EQ(with("h100-sxm", {2, 4, 1}, true, {10, 10, 1}).remedies.at(0),
            (Remedy{{"grid_y", 10, 12}}));
}

TEST(Clusters, RankingAgreesWithExaminingEachLaunch) {
  const Kernel kernel = parse_kernel(R"-(
    parameters = {cx = "range(0, 10)", cy = [1, 2, 3], blocks = [120, 128, 240]}
    launch = {block = 512, grid = ["blocks // 2", 2], cluster = ["cx", "cy"]}
    resources.registers = 64)-");
  for (const char* name : {"h100-sxm", "b200", "rtx-5090", "l4"}) {
    const Device device = find_device(name);
    std::uint64_t runnable = 0;
    for (const Config& c : Space(kernel.space).sample(90, 0)) {
      const auto number = [&](const char* key) { return std::get<std::int64_t>(c[key]); };
      const Launch launch{{512, 1, 1},
                          {.registers = 64},
                          Dimensions{number("blocks") / 2, 2, 1},
                          {number("cx"), number("cy"), 1}};
      runnable += examine(device, launch).refusals.empty() ? 1 : 0;
    }
    const Ranking ranking = rank(kernel, device, {.top = all_results});
    EXPECT_EQ(ranking.counts.launchable, runnable) << name;
    EXPECT_EQ(ranking.counts.cannot_launch[static_cast<std::size_t>(Limit::cluster)],
              90 - runnable);
    for (const Candidate& result : ranking.results)
      EXPECT_EQ(examine(device, result.launch()).waves, result.waves);
  }
}

TEST(Clusters, AGridThatNeedsASecondWaveOfClustersRanksLower) {
  const Kernel kernel = parse_kernel(
      "parameters.c = [8, 2]\nlaunch = {block = 1024, grid = 128, cluster = "
      "'c'}\nresources.registers = 64");
  const auto results = rank(kernel, find_device("h100-sxm")).results;
  EXPECT_EQ(results.at(0).config["c"], Value(2));
  // Twice, to within the step by which waves are scored.
  EXPECT_NEAR(results.at(1).score / results[0].score, 2, 0.025);
}

}  // namespace tune::test
