#include <libtune/format/csv_reader.hpp>
#include <libtune/space/space.hpp>
#include <libtune/spec/read_kernel.hpp>
#include <tests/support/random_space.hpp>

#include <fmt/format.h>

#include <map>
#include <unordered_set>

namespace tune::test {
namespace {

std::vector<Indices> streamed(const Space& space) {
  std::vector<Indices> rows;
  space.stream([&](std::span<const std::uint32_t> indices) {
    rows.emplace_back(indices.begin(), indices.end());
    return true;
  });
  return rows;
}

void expect_listing(const Space& space, const std::vector<Indices>& rows) {
  const Listing listing = space.list();
  ASSERT_EQ(listing.rows, rows.size());
  for (std::size_t p = 0; p < listing.columns.size(); ++p) {
    std::visit(
        [&](const auto& column) {
          ASSERT_TRUE(
              std::ranges::equal(column, rows, {}, {}, [p](const Indices& row) { return row[p]; }));
        },
        listing.columns[p]);
  }
}

void expect_brute_force_results(std::uint64_t seed, double cartesian) {
  SCOPED_TRACE("seed " + std::to_string(seed));
  Random random(seed);
  const RandomSpace made = random_space(random, cartesian);
  std::vector<Indices> expected;
  made.brute_force([&](const Indices& indices, const Point&) { expected.push_back(indices); });
  const Space space(made.description);
  const std::vector<Indices> rows = streamed(space);
  std::vector<Indices> sorted = rows;
  std::ranges::sort(sorted);
  ASSERT_TRUE(sorted == expected);

  std::vector<Count> positions;
  for (int i = 0; i < 20 && !rows.empty(); ++i)
    positions.emplace_back(random.between(0, static_cast<int>(rows.size()) - 1));
  for_each_vector_target([&] {
    expect_listing(Space(made.description), rows);
    for_each_thread_count([&](int threads) {
      const Space again(made.description, {}, {.threads = threads});
      ASSERT_EQ(again.count(), rows.size());
      const std::vector<Config> found = again.at(positions);
      for (std::size_t i = 0; i < found.size(); ++i) {
        ASSERT_EQ(found[i].indices(), rows[static_cast<std::size_t>(positions[i].to_double())]);
      }
    });
  });
}

SpaceDescription uniform(int parameters, const std::string& values) {
  SpaceDescription space;
  for (int p = 0; p < parameters; ++p)
    space.parameters.push_back({fmt::format("p{}", p), Expression{values}});
  return space;
}

SpaceDescription constrained(SpaceDescription space, const std::vector<std::string>& constraints) {
  for (const std::string& text : constraints) space.constraints.push_back({text});
  return space;
}

}  // namespace

TEST(Space, SmallSpacesEqualBruteForce) {
  for (std::uint64_t seed = 0; seed < 150; ++seed) expect_brute_force_results(seed, 3000);
}

TEST(Space, LargeSpacesEqualBruteForce) {
  for (std::uint64_t seed = 1000; seed < 1012; ++seed) expect_brute_force_results(seed, 300'000);
}

TEST(Space, ACountThatThreadsShareEqualsBruteForce) {
  std::uint64_t expected = 0;
  for (int i = 0; i < 200 * 200 * 200; ++i)
    expected += (i % 200 * (i / 200 % 200) + i / 40000) % 7 < 2 ? 1 : 0;
  for_each_thread_count([&](int threads) {
    EXPECT_EQ(Space(constrained(uniform(3, "range(200)"), {"(p0 * p1 + p2) % 7 < 2"}), {},
                    {.threads = threads})
                  .count(),
              expected);
  });
}

TEST(Space, CountsIndexesAndStreamsPast64Bits) {
  SpaceDescription star = uniform(41, "range(1, 11)");
  for (int p = 1; p <= 40; ++p) star.constraints.push_back({fmt::format("p{} <= p0", p)});
  const Space space(star);
  // Python: sum(k**40 for k in range(1, 11))
  EXPECT_EQ(to_string(space.count()), "10149144437592482443016413390107542496133");
  EXPECT_EQ(space.at(space.count() - 1).indices(), Indices(41, 9));
  int seen = 0;
  space.stream([&](std::span<const std::uint32_t> indices) {
    EXPECT_EQ(space.config(indices), space.at(seen));
    return ++seen < 10;
  });
  EXPECT_THAT(error_of([&] { (void)space.at(space.count()); }),
              HasSubstr("no configuration at index"));
  EXPECT_THAT(error_of([&] { (void)space.list(); }), HasSubstr("past the limit"));
}

TEST(Space, ALimitOnALongProductPrunesEarly) {
  const std::string limit = "p0*p1*p2*p3*p4*p5*p6*p7*p8*p9 <= 64";
  // The ways to share at most six factors of two among ten parameters: C(16, 6).
  EXPECT_EQ(
      Space(constrained(uniform(10, "[2**i for i in range(7)] + list(range(65, 75))"), {limit}))
          .count(),
      8008);
  EXPECT_THAT(error_of([&] { Space(constrained(uniform(10, "range(1, 999)"), {limit})); }),
              HasSubstr("overflows"));
}

TEST(Space, AChainOfFiftyParametersIsCutInTheMiddle) {
  SpaceDescription chain = uniform(50, "range(6)");
  for (int p = 1; p < 50; ++p) chain.constraints.push_back({fmt::format("p{} != p{}", p - 1, p)});
  EXPECT_EQ(to_string(Space(chain).count()), "106581410364015027880668640136718750");  // 6 * 5**49
}

TEST(Space, SamplesAreDistinctEvenAndRepeatable) {
  const Space space(constrained(uniform(2, "range(6)"), {"p1 <= p0"}));
  std::map<Indices, int> times;
  for (std::uint64_t seed = 0; seed < 700; ++seed) {
    const std::vector<Config> sample = space.sample(6, seed);
    ASSERT_EQ(std::unordered_set(sample.begin(), sample.end()).size(), 6);
    for (const Config& config : sample) ++times[config.indices()];
  }
  ASSERT_EQ(times.size(), 21);
  for (const auto& [indices, count] : times) EXPECT_NEAR(count, 200, 50);
  EXPECT_EQ(space.sample(5, 9), space.sample(5, 9));
  EXPECT_EQ(space.sample(100, 0).size(), 21);
}

TEST(Space, AFailureIsAnErrorOnlyIfNoOtherConstraintRejects) {
  const SpaceDescription base = uniform(3, "range(4)");
  EXPECT_EQ(Space(constrained(base, {"p0 % p1 == 0", "p1 > p2"})).count(), 14);
  EXPECT_EQ(Space(constrained(base, {"p1 > p2", "p0 % p1 == 0"})).count(), 14);
  EXPECT_EQ(Space(constrained(base, {"p0 % p1 == 0", "p2 > 9"})).count(), 0);
  EXPECT_EQ(error_of([&] { Space(constrained(base, {"p0 % p1 == 0", "p2 > 1"})); }),
            "in 'p0 % p1 == 0': it divides by zero for p0=0 p1=0 p2=2");
  EXPECT_THAT(error_of([&] { Space(constrained(base, {"p0 % p1 == 0 and p1 > 0"})); }),
              HasSubstr("divides by zero"));
  EXPECT_THAT(error_of([&] { Space(constrained(base, {"p0 * 2**62 > 0"})); }),
              HasSubstr("overflows 64 bits for p0=2"));
}

TEST(Space, ParametersMayBeTextFloatsOrBooleans) {
  const Kernel kernel = parse_kernel(R"(
    constraints = ["layout == 'row' or not fused", "scale * 4 != 2 or layout in ['tiled']"]
    [parameters]
    layout = ["row", "column", "tiled", "row"]
    scale = [0.25, 0.5]
    fused = [false, true])");
  const Space space(kernel.space);
  EXPECT_EQ(space.cartesian(), 12);
  EXPECT_EQ(space.count(), 5);
}

TEST(Space, AnEndlessSearchStopsEarlyWithAnEstimate) {
  const auto endless =
      constrained(uniform(6, "range(1, 999)"), {"(p0 * p1 + p2 * p3 + p4 * p5) % 7 == 0"});
  EXPECT_THAT(error_of([&] { (void)Space(endless).count(); }),
              AllOf(HasSubstr("would take about"), HasSubstr("years")));
  for_each_thread_count([&](int threads) {
    const Space space(endless, {},
                      {.threads = threads, .on_progress = [](const Progress&) { return false; }});
    EXPECT_THROW((void)space.count(), Cancelled);
  });
}

TEST(Space, PublishedSpacesHaveTheirPublishedCounts) {
  const std::string path = data_path("spaces/counts.csv");
  if (path.empty()) GTEST_SKIP() << "TUNE_DATA does not have the published spaces";
  CsvReader counts(path, {"name"});
  int checked = 0;
  for (; const auto row = counts.next(); ++checked) {
    const Space space(read_kernel(data_path("spaces/" + row->cells[0] + ".json")).space);
    EXPECT_EQ(to_string(space.cartesian()), row->cells[3]) << row->cells[0];
    EXPECT_EQ(to_string(space.count()), row->cells[4]) << row->cells[0];
  }
  EXPECT_GE(checked, 14);
}

}  // namespace tune::test
