#include <libtune/tune.hpp>
#include <tests/support/support.hpp>

namespace tune::test {
namespace {

const char* const explained_spec = R"-(
  constraints = ["x * y != 256", "u <= y"]
  parameters = {u = [4, 2, 1], x = [32, 64, 96, 128, 1024], y = [1, 2, 4]}
  launch = {block = ["x", "y"], grid = "cdiv(100000, x * y)"}
  resources.registers = 40)-";

Explanation explained(const NamedValues& config) {
  return explain(parse_kernel(explained_spec), find_device("t4"), config);
}

}  // namespace

TEST(Explain, GivesTheRankThatRankingDoesForEveryVariant) {
  const Ranking all = rank(parse_kernel(explained_spec), find_device("t4"), {.top = all_results});
  for (const Candidate& result : all.results) {
    const Explanation explanation =
        explained({{"u", 1}, {"x", result.config["x"]}, {"y", result.config["y"]}});
    EXPECT_EQ(explanation.candidate.rank, result.rank) << result;
    EXPECT_EQ(explanation.candidate.variants, result.variants);
    EXPECT_EQ(explanation.results, all.results.size());
    EXPECT_EQ(explanation.ranking.results.at(0), all.results[0]);
  }
}

TEST(Explain, NamesEachBrokenConstraintOrLimit) {
  const Explanation rejected = explained({{"u", 4}, {"x", 128}, {"y", 2}});
  ASSERT_EQ(rejected.broken.size(), 2);
  EXPECT_EQ(to_string(rejected.broken[1].values), "u=4 y=2");
  EXPECT_EQ(explained({{"x", 1024}, {"y", 2}}).launch->refusals.at(0).demand, 2048);
}

TEST(Explain, CompletesAndAcceptsUnlistedValues) {
  const Explanation explanation = explained({{"x", 33}});
  EXPECT_EQ(to_string(explanation.unlisted), "x=33");
  EXPECT_EQ(explanation.completed.size(), 2);
  EXPECT_GT(explanation.candidate.rank, 1);
  EXPECT_THAT(error_of([] { explained({{"xx", 1}}); }), HasSubstr("did you mean 'x'"));
}

}  // namespace tune::test
