#include <libtune/gate/compare.hpp>
#include <tests/support/support.hpp>

#include <map>

namespace tune::test {
namespace {

using ByName = std::map<std::string, Timing>;

GateReport compared(const ByName& before, const ByName& after, const CompareOptions& options = {}) {
  const auto packed = [](const ByName& entries) {
    return Timings([&](const Timings::Add& add) {
      for (const auto& [name, timing] : entries)
        add(name,
            {{}, timing.has_time() ? std::optional(timing.runs_ms[0]) : std::nullopt, timing});
    });
  };
  return compare(packed(before), packed(after), options);
}

struct Simulation {
  std::vector<double> noise_by_entry;
  int repeats = 3;
  int runs = 400;

  // The first entry takes `slowdown` times as long.
  ByName suite(std::mt19937_64& engine, double slowdown) const {
    std::normal_distribution normal;
    ByName timings;
    for (std::size_t entry = 0; entry < noise_by_entry.size(); ++entry) {
      std::vector<double>& runs_ms = timings[std::to_string(entry)].runs_ms;
      for (int repeat = 0; repeat < repeats; ++repeat)
        runs_ms.push_back((entry == 0 ? slowdown : static_cast<double>(entry)) *
                          std::exp(noise_by_entry[entry] * normal(engine)));
    }
    return timings;
  }

  [[nodiscard]] double share_failed(double slowdown) const {
#ifdef __SANITIZE_ADDRESS__
    const int count = runs / 20;
#else
    const int count = runs;
#endif
    std::mt19937_64 engine(std::uint64_t{7});
    int failed = 0;
    for (int run = 0; run < count; ++run) {
      const ByName before = suite(engine, 1);
      failed += compared(before, suite(engine, slowdown)).passed() ? 0 : 1;
    }
    std::cout << noise_by_entry.size() << " entries, " << repeats << " repeats, x" << slowdown
              << ": " << failed << " of " << count << " failed\n";
    return static_cast<double>(failed) / count;
  }
};

std::vector<double> noise_of(std::size_t entries, double usual, std::size_t odd_entries = 0,
                             double odd = 0) {
  std::vector<double> noise(entries, usual);
  std::fill_n(noise.rbegin(), odd_entries, odd);
  return noise;
}

TEST(Timings, RepeatsInAnyOrderComeTogetherAsInAMap) {
  Random random(1);
  std::map<std::string, std::vector<double>> expected;
  const Timings timings([&](const Timings::Add& add) {
    for (int i = 1; i < 9000; ++i) {
      const std::string name =
          std::to_string(random.between(0, 999)) + random.pick({"", " x", "0"});
      expected[name].push_back(i);
      add(name, {.time_ms = i});
    }
  });
  decltype(expected) found;
  for (Timings::Cursor entry(timings); !entry.has_ended(); entry.advance()) {
    ASSERT_TRUE(found.empty() || found.rbegin()->first < entry.name());
    found[entry.name()] = entry.timing().runs_ms;
  }
  EXPECT_EQ(found, expected);
}

TEST(Compare, CatchesAPlainSlowdownWithFewRepeats) {
  EXPECT_GE((Simulation{noise_of(500, 0.02), 3}.share_failed(1.2)), 0.95);
  EXPECT_GE((Simulation{noise_of(50, 0.02), 10}.share_failed(1.1)), 0.99);
  EXPECT_GE((Simulation{noise_of(500, 0.02, 50, 0.1), 3}.share_failed(1.5)), 0.95);
}

TEST(Compare, CatchesADoublingAlways) {
  for (const int repeats : {1, 2, 3}) {
    EXPECT_EQ((Simulation{noise_of(500, 0.02), repeats, 200}.share_failed(2)), 1);
    EXPECT_EQ((Simulation{noise_of(1, 0.02), repeats}.share_failed(2)), 1);
  }
}

TEST(Compare, RarelyFailsAnUnchangedSuite) {
  for (const int repeats : {1, 3, 10})
    EXPECT_LE((Simulation{noise_of(500, 0.02), repeats}.share_failed(1)), 0.01);
  EXPECT_LE((Simulation{noise_of(1, 0.1), 3, 4000}.share_failed(1)), 0.01);
  EXPECT_LE((Simulation{noise_of(10, 0.1), 5, 4000}.share_failed(1)), 0.01);
}

TEST(Compare, RarelyFailsAnUnchangedSuiteWhoseEntriesDifferInNoise) {
  std::vector<double> graded;
  for (int entry = 0; entry < 500; ++entry) graded.push_back(0.005 * std::pow(40, entry / 499.0));
  for (const auto& noise : {graded, noise_of(500, 0.02, 5, 0.2), noise_of(500, 0.02, 50, 0.1),
                            noise_of(500, 0.005, 250, 0.15)}) {
    EXPECT_LE((Simulation{noise, 3, 600}.share_failed(1)), 0.01);
  }
}

TEST(Compare, ASmallSlowdownOfEverythingFailsWithOneRepeat) {
  ByName before;
  ByName after;
  for (int entry = 1; entry <= 30; ++entry) {
    before[std::to_string(entry)].runs_ms = {1.0 * entry};
    after[std::to_string(entry)].runs_ms = {1.2 * entry};
  }
  EXPECT_FALSE(compared(before, after).passed());
  EXPECT_TRUE(compared(after, before).passed());
}

TEST(Compare, NamesWhatItCannotTellAndNeverPassesNothing) {
  const ByName before{{"a", {{1}}}, {"old", {{1}}}};
  const ByName after{{"a", {{1.2}}}, {"new", {{1}}}};
  const GateReport report = compared(before, after);
  EXPECT_TRUE(report.passed());
  EXPECT_EQ(report.count(Verdict::inconclusive), 2U);
  EXPECT_EQ(report.count(Verdict::note), 1U);
  EXPECT_EQ(compared(before, after, {.strict = true}).count(Verdict::fail), 2U);
  EXPECT_FALSE(compared(before, {{"a", {.is_skipped = true}}}).passed());
  EXPECT_FALSE(compared(before, {{"a", {}}, {"old", {{1}}}}).passed());
}

}  // namespace
}  // namespace tune::test
