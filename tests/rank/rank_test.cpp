#include <libtune/tune.hpp>
#include <tests/support/random_space.hpp>

#include <bit>
#include <map>

namespace tune::test {
namespace {

struct Scored {
  double score;
  Indices indices;
  std::uint64_t variants = 1;

  auto operator<=>(const Scored&) const = default;
};

struct FullSort {
  std::vector<Scored> expanded;
  std::vector<Scored> merged;
  Counts counts;
};

// Plays the waves out one by one, and applies the rules of thumb as docs/model.md gives them, for a
// block that is one row of threads.
double launch_score(const Device& device, const Block& block, std::int64_t tile,
                    std::int64_t resident) {
  const std::int64_t grid = (5000 + tile - 1) / tile;
  const std::int64_t warps = (block.threads + 31) / 32;
  const double enough_warps = 16 / std::clamp(block.registers / 32.0, 1.0, 4.0);
  double time = 0;
  double busiest = 0;
  for (std::int64_t left = grid; left > 0; left -= resident * device.sm_count) {
    const std::int64_t blocks = std::min(resident, (left + device.sm_count - 1) / device.sm_count);
    time += std::max(enough_warps, static_cast<double>(warps * blocks));
    busiest += static_cast<double>(blocks);
  }
  const auto fiftieths = [](double factor) { return std::floor(factor * 50 + 1e-6); };
  const auto odd = [](double size) {
    return size >= 1024 || std::has_single_bit(static_cast<unsigned>(std::ceil(size))) ? 1 : 1.05;
  };
  const double threads = block.threads;
  const double items = std::max(static_cast<double>(tile) / threads, 1.0 / 16);
  const double rules = static_cast<double>(warps) * 32 / threads *
                       ((std::max(threads / 128, 128 / threads) - 1) * 0.05 + 1) *
                       (odd(threads) * odd(items)) *
                       ((std::sqrt(std::max({8 / items, items / 32, 1.0})) - 1) * 0.1 + 1);
  const double uneven = fiftieths(busiest * device.sm_count / static_cast<double>(grid));
  const double latency = fiftieths(time / (busiest * static_cast<double>(warps)));
  // In the model's order, since scores are compared bit for bit.
  return latency * (uneven * rules / 2500);
}

FullSort full_sort(const RandomSpace& space, const Device& device,
                   const std::array<std::size_t, 3>& read) {
  FullSort all;
  std::map<Point, std::size_t> merged_at;
  std::uint64_t valid = 0;
  std::array<std::uint64_t, limit_count> refused{};
  space.brute_force([&](const Indices& indices, const Point& p) {
    const auto [a, b, c] = std::array{p[read[0]], p[read[1]], p[read[2]]};
    const Block block{static_cast<int>(24 * a), 4 << std::min<std::int64_t>(b, 5), 0,
                      static_cast<int>(3000 * c)};
    const Occupancy fit = occupancy(device.architecture, block);
    ++valid;
    if (fit.active_blocks_per_sm == 0) {
      ++refused[static_cast<std::size_t>(fit.limiters()[0])];
      return;
    }
    all.expanded.push_back({launch_score(device, block, a * c, fit.active_blocks_per_sm), indices});
    const auto [entry, added] = merged_at.try_emplace({a, b, c}, all.merged.size());
    if (added) all.merged.push_back(all.expanded.back());
    if (!added) ++all.merged[entry->second].variants;
  });
  std::ranges::sort(all.expanded);
  std::ranges::sort(all.merged);
  all.counts = {Space(space.description).cartesian(), valid, all.expanded.size()};
  std::ranges::copy(refused, all.counts.cannot_launch.begin());
  return all;
}

void expect_top(const Ranking& ranking, std::vector<Scored> expected, std::size_t top) {
  expected.resize(std::min(expected.size(), top));
  std::vector<Scored> found;
  for (const Candidate& result : ranking.results) {
    found.push_back(
        {result.score, result.config.indices(), result.variants.to_uint64().value_or(0)});
  }
  ASSERT_TRUE(found == expected);
}

void expect_full_sort(std::uint64_t seed, double cartesian) {
  SCOPED_TRACE("seed " + std::to_string(seed));
  Random random(seed);
  const RandomSpace space = random_space(random, cartesian);
  Kernel kernel{.space = space.description};
  std::array<std::size_t, 3> read{};
  for (std::size_t i = 0; i < read.size(); ++i) {
    read[i] =
        static_cast<std::size_t>(random.between(0, static_cast<int>(space.values.size()) - 1));
    kernel.space.derived.push_back({{"abc"[i]}, {"p" + std::to_string(read[i])}});
  }
  kernel.launch = {.block = {{"24 * a"}}, .grid = {{"cdiv(5000, a * c)"}}};
  kernel.resources = {.registers = Expression{"4 << min(b, 5)"},
                      .dynamic_shared_bytes = Expression{"3000 * c"}};
  const Device device = find_device(random.pick({"t4", "rtx-3090", "h100-sxm"}));
  const FullSort expected = full_sort(space, device, read);
  for_each_vector_target([&] {
    for_each_thread_count([&](int threads) {
      const auto top = random.pick<std::size_t>({1, 7, 100, cartesian < 1e4 ? all_results : 2000});
      const Ranking merged = rank(kernel, device, {.top = top, .run = {.threads = threads}});
      ASSERT_EQ(merged.counts, expected.counts);
      expect_top(merged, expected.merged, top);
      expect_top(rank(kernel, device, {.top = top, .expand = true, .run = {.threads = threads}}),
                 expected.expanded, top);
    });
  });
}

Ranking ranked(const std::string& spec, const RankOptions& options = {}) {
  return rank(parse_kernel(spec), find_device("h100-sxm"), options);
}

}  // namespace

TEST(Rank, SmallSpacesEqualAFullSort) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) expect_full_sort(seed, 2000);
}

TEST(Rank, LargeSpacesEqualAFullSort) {
  for (std::uint64_t seed = 100; seed < 110; ++seed) expect_full_sort(seed, 300'000);
}

TEST(Rank, ThreadsThatShareTheScoringGiveTheSameRanking) {
  const std::string spec = R"-(
    parameters = {x = "range(1, 300)", y = "range(1, 100)", z = "range(1, 60)"}
    launch = {block = "4 * x", grid = "cdiv(10**6, x * y)"}
    resources = {registers = "4 * z + y"})-";
  const Ranking all = ranked(spec, {.top = 5000, .run = {.threads = 1}});
  for_each_thread_count([&](int threads) {
    const Ranking top = ranked(spec, {.top = 50, .run = {.threads = threads}});
    EXPECT_EQ(top.counts, all.counts);
    EXPECT_TRUE(std::ranges::equal(top.results, std::span(all.results).first(50)));
  });
}

TEST(Rank, OneBlockPastAWaveCostsAWholeWave) {
  const auto results = ranked(R"(
    parameters.blocks = [133, 132, 66]
    launch = {block = 1024, grid = "blocks"}
    resources.registers = 64)")
                           .results;
  EXPECT_EQ(results[0].config["blocks"], Value(132));
  EXPECT_NEAR(results[1].score / results[0].score, 2 * 132.0 / 133, 0.02);
  EXPECT_EQ(results[1].waves.last_wave_fill, 1.0 / 132);
  EXPECT_DOUBLE_EQ(results[2].score / results[0].score, 2);
}

TEST(Rank, CountsWhatCannotLaunchByLimit) {
  const Counts counts = ranked(R"-(
    parameters = {case = "range(7)", unread = [1, 2, 3]}
    launch.block = ["[1, 2000, 0, 1, 1, 1, 1][case]", 1, "65 if case == 3 else 1"]
    launch.grid = [1, "65536 if case == 4 else 1"]
    resources = {registers = "256 if case == 5 else 8", static_shared_bytes = "49153 * (case == 6)"})-")
                            .counts;
  EXPECT_EQ(counts.launchable, 3);
  for (const auto& [limit, count] : {std::pair{Limit::block_size, 9},
                                     {Limit::grid, 3},
                                     {Limit::registers, 3},
                                     {Limit::shared_memory, 3}}) {
    EXPECT_EQ(counts.cannot_launch[static_cast<std::size_t>(limit)], count);
  }
}

TEST(Rank, UnknownResourcesStayUnknown) {
  const Candidate best =
      ranked("parameters.x = [64]\nlaunch = {block = 'x', grid = 1}").results.at(0);
  EXPECT_EQ(best.registers(), std::nullopt);
  EXPECT_EQ(best.shared_bytes(), std::nullopt);
  EXPECT_TRUE(best.occupancy_is_upper_bound());
}

TEST(Rank, AFaultyLaunchNamesItsKeyAndConfiguration) {
  const auto fault = [](const std::string& line) {
    return error_of([&] { ranked("parameters.x = [4, 3, 0]\nlaunch.block = 32\n" + line); });
  };
  EXPECT_EQ(fault("launch.grid = '12 // x'"),
            "spec:3: launch.grid: in '12 // x': it divides by zero for x=0");
  EXPECT_THAT(fault("launch.grid = '(x + 4) / 2'"),
              AllOf(HasSubstr("whole number"), HasSubstr("3.5 for x=3")));
  EXPECT_THAT(fault("launch.grid = 1\nresources.registers = 'x - 1'"),
              HasSubstr("at least 0, but is -1"));
  EXPECT_THAT(fault("launch.grid = '\"many\"'"), HasSubstr("must be a number"));
  EXPECT_THAT(fault("launch.grid = 1\nderived.unused = 'y'"), HasSubstr("unknown name 'y'"));
  EXPECT_THAT(fault(""), HasSubstr("'grid'"));
}

TEST(Rank, ParametersThatOnlyUnreadOnesPruneAreNotMultipliedOut) {
  const Ranking ranking = ranked(R"-(
    constraints = ["a == 2 * u", "b == 3 * u", "c == 4 * u", "d == 5 * u"]
    parameters = {a = "range(9000)", b = "range(9000)", c = "range(9000)", d = "range(9000)", u = "range(1, 1001)"}
    launch = {block = "a", grid = "b + c + d"})-",
                                 {.run = {.time_limit_s = 100}});
  EXPECT_EQ(ranking.counts.valid, 1000);
  EXPECT_EQ(ranking.counts.launchable, 512);
}

TEST(Rank, VariantsPast64BitsAreCountedAndExpanded) {
  Kernel kernel = parse_kernel("parameters.x = [32, 1024]\nlaunch = {block = 'x', grid = 132}");
  for (int i = 0; i < 70; ++i) {
    kernel.space.parameters.push_back({"flag" + std::to_string(i), std::vector<Value>{0, 1}});
    kernel.space.constraints.push_back({"x > 32 or flag" + std::to_string(i)});
  }
  const auto merged = rank(kernel, find_device("h100-sxm")).results;
  EXPECT_EQ(to_string(merged.at(0).variants), "1180591620717411303424");
  EXPECT_EQ(merged.at(1).variants, 1);
  const Config third =
      rank(kernel, find_device("h100-sxm"), {.top = 3, .expand = true}).results.at(2).config;
  EXPECT_EQ(std::tuple(third["flag67"], third["flag68"], third["flag69"]),
            std::tuple(Value(0), Value(1), Value(0)));
}

}  // namespace tune::test
