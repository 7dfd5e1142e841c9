#include <libtune/tune.hpp>
#include <tests/support/support.hpp>

#include <set>
#include <unordered_set>

namespace tune::test {
namespace {

std::size_t distinct_values(const Ranking& ranking) {
  std::set<std::pair<std::size_t, std::uint32_t>> seen;
  for (const Candidate& result : ranking.results) {
    for (std::size_t p = 0; p < result.config.size(); ++p)
      seen.emplace(p, result.config.indices()[p]);
  }
  return seen.size();
}

}  // namespace

TEST(Spread, KeepsTheWinnerAndVariesTheRestTheSameWayEveryTime) {
  const Kernel kernel = read_kernel(source_path("examples/sgemm.toml"));
  const Device device = find_device("rtx-3090");
  const Ranking strict = rank(kernel, device);
  const Ranking spread = rank(kernel, device, {.spread = true});
  EXPECT_EQ(spread.results.at(0).config, strict.results[0].config);
  EXPECT_EQ(std::unordered_set(spread.results.begin(), spread.results.end()).size(), 10);
  EXPECT_GT(distinct_values(spread), distinct_values(strict) + 4);
  EXPECT_EQ(spread.counts, strict.counts);
  for_each_thread_count([&](int threads) {
    EXPECT_EQ(rank(kernel, device, {.spread = true, .run = {.threads = threads}}), spread);
  });
}

TEST(Spread, VariesParametersThatTheModelDoesNotReadInAHugeSpace) {
  Kernel kernel = parse_kernel("parameters.x = [64, 128]\nlaunch = {block = 'x', grid = 1000}");
  for (int i = 0; i < 40; ++i)
    kernel.space.parameters.push_back({"option" + std::to_string(i), Expression{"range(3)"}});
  EXPECT_GT(distinct_values(rank(kernel, find_device("t4"), {.spread = true})), 110);
}

TEST(Spread, GivesAllOfASmallSpaceAndRefusesAnEndlessList) {
  const Kernel kernel = parse_kernel(
      "parameters = {x = [64, 2048], mode = ['a', 'b']}\nlaunch = {block = 'x', grid = 1}");
  EXPECT_EQ(rank(kernel, find_device("t4"), {.spread = true}).results.size(), 2);
  EXPECT_THAT(
      error_of([&] { rank(kernel, find_device("t4"), {.top = all_results, .spread = true}); }),
      HasSubstr("at most 1000"));
}

}  // namespace tune::test
