#include <libtune/measure/measured.hpp>
#include <libtune/tune.hpp>
#include <tests/support/support.hpp>
#include <tests/support/usual_matmuls.hpp>

#include <map>

namespace tune::test {
namespace {

TEST(Ranker, AnswersAsRankDoes) {
  Kernel narrowed = read_kernel(source_path("examples/blur.toml"));
  narrowed.space.constraints.push_back({"bx * tile <= n and n % by == 0"});
  Kernel halved = narrowed;
  halved.space.parameters[0].values = Expression{"range(16, min(n, 256) + 17, 16)"};
  Random random(1);
  // With its list's size open, this constraint cannot be prepared.
  Kernel with_unread = halved;
  with_unread.space.parameters.push_back({"spare", std::vector<Value>{1, 2, 64}});
  with_unread.space.constraints.push_back({"spare <= n"});
  for (const Kernel& kernel :
       {read_kernel("matmul"), read_kernel("rowwise"), narrowed, halved, with_unread}) {
    for (const RankOptions& options : {RankOptions{.top = 7}, RankOptions{.top = 3, .spread = true},
                                       RankOptions{.top = 4, .expand = true}}) {
      const Device device = find_device(random.pick({"h100-sxm", "sm_86", "mi300x"}));
      const Ranker ranker(kernel, device, options);
      for (int i = 0; i < 12; ++i) {
        Kernel changed = kernel;
        NamedValues problem;
        for (const char* name : {"m", "n", "k", "rows", "columns"}) {
          if (find_value(kernel.space.problem, name) == nullptr) continue;
          problem.push_back({name, random.pick<std::int64_t>({1, 7, 64, 1000, 4096, 3'000'000})});
          set_value(changed.space, name, problem.back().value);
        }
        const Ranking expected = rank(changed, device, options);
        ASSERT_TRUE(ranker.rank(problem) == expected) << kernel.name << ' ' << to_string(problem);
        ASSERT_TRUE(std::ranges::equal(ranker.picks(problem), expected.results, {}, {},
                                       &Candidate::config));
      }
    }
  }
}

TEST(Ranker, PicksAreReadyOnceAProblemOfThatKindHasBeenMet) {
  const Ranker ranker(read_kernel("matmul"), find_device("h100-sxm"));
  EXPECT_FALSE(ranker.ready_picks({{"m", 512}}));
  const std::vector<Config> picks = ranker.picks({{"m", 512}});
  EXPECT_EQ(ranker.ready_picks({{"m", 512}}), picks);
  EXPECT_EQ(ranker.ready_picks({{"m", 99}, {"m", 512}}), picks);
  EXPECT_FALSE(ranker.ready_picks({{"m", 512}, {"dtype", "fp8"}}));
}

TEST(Ranker, SizesThatGiveTheSameListsShareTheirPreparation) {
  const Ranker ranker(read_kernel("rowwise"), find_device("h100-sxm"));
  const auto configs_for = [&](int columns) {
    return ranker.scores({{"columns", columns}}).configs;
  };
  EXPECT_EQ(configs_for(3000), configs_for(4001));
  EXPECT_NE(configs_for(3000), configs_for(5000));
}

TEST(Cover, FindsThePairThatBruteForceFinds) {
  const Ranker ranker(read_kernel(source_path("examples/blur.toml")), find_device("h100-sxm"),
                      {.top = all_results});
  std::vector<WeightedProblem> problems;
  std::map<std::string, std::vector<double>> losses;
  for (const std::int64_t n : {16, 100, 333, 1024, 5000}) {
    problems.push_back({{{"n", n}}, n == 100 ? 4.0 : 1.0});
    const Ranking ranking = ranker.rank(problems.back().values);
    for (const Candidate& c : ranking.results)
      losses[to_string(c.config)].push_back(1 - ranking.results[0].score / c.score);
  }
  double least = 1;
  for (const auto& a : losses) {
    for (const auto& b : losses) {
      double loss = 0;
      for (std::size_t p = 0; p < problems.size(); ++p)
        loss += std::min(a.second[p], b.second[p]) * problems[p].weight / 8;
      least = std::min(least, loss);
    }
  }
  const Cover found = cover(ranker, problems, 2);
  EXPECT_EQ(found.configs.size(), 2U);
  EXPECT_GT(least, 0);
  EXPECT_NEAR(found.mean_loss, least, 1e-6);
  EXPECT_EQ(cover(ranker, problems, 5).worst_loss, 0);
}

TEST(Cover, EightServeTheRecordedMatmuls) {
  if (data_path("measured/matmul").empty()) GTEST_SKIP() << "no TUNE_DATA";
  for (const auto& file : std::filesystem::directory_iterator(data_path("measured/matmul"))) {
    if (file.path().extension() != ".csv") continue;
    const Device device = find_device(file.path().stem());
    const std::vector<MeasuredProblem> usual = usual_matmuls(device);
    std::vector<WeightedProblem> problems;
    for (const MeasuredProblem& problem : usual) problems.push_back({problem.kernel.space.problem});
    const Cover found = cover(Ranker(usual[0].kernel, device), problems, 8);
    double quality = 0;
    for (std::size_t p = 0; p < usual.size(); ++p) {
      const auto time =
          usual[p].times_ms
              [usual[p].row_of(found.configs[found.assignments[p].config.value()]).value()];
      quality +=
          usual[p].best_ms().value() / time.value_or(HUGE_VAL) / static_cast<double>(usual.size());
    }
    std::cout << device.id << ": " << usual.size() << " problems, " << usual[0].times_ms.size()
              << " configurations, " << quality << '\n';
    EXPECT_GE(quality, 0.95) << device.id;
  }
}

}  // namespace
}  // namespace tune::test
