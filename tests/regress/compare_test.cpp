#include <libtune/regress/compare.hpp>
#include <tests/support/support.hpp>

namespace tune::test {
namespace {

// Ten repeats with 2% noise; the first entry takes `slowdown` times as long.
Timings noisy_suite(std::mt19937_64& engine, double slowdown) {
  std::normal_distribution noise(1.0, 0.02);
  Timings suite;
  for (int entry = 0; entry < 50; ++entry) {
    for (int repeat = 0; repeat < 10; ++repeat)
      suite[std::to_string(entry)].push_back((entry == 0 ? slowdown : entry) * noise(engine));
  }
  return suite;
}

TEST(Compare, FlagsASlowdownAndRarelyAnythingElse) {
  std::mt19937_64 engine(std::uint64_t{7});
  int flagged = 0;
  int false_alarms = 0;
  for (int run = 0; run < 1000; ++run) {
    const Timings before = noisy_suite(engine, 1);
    flagged += compare(before, noisy_suite(engine, 1.1)).passed() ? 0 : 1;
    false_alarms += compare(before, noisy_suite(engine, 1)).passed() ? 0 : 1;
  }
  std::cout << flagged << " flagged and " << false_alarms << " false alarms in 1000\n";
  EXPECT_GE(flagged, 990);
  EXPECT_LE(false_alarms, 10);
}

TEST(Compare, SaysWhenItCannotTellAndWhatIsOneSided) {
  const Timings before{{"a", {1}}, {"old", {1}}};
  const Timings after{{"a", {2}}, {"new", {1}}};
  const GateReport report = compare(before, after);
  EXPECT_TRUE(report.passed());
  EXPECT_EQ(report.count(Verdict::inconclusive), 1U);
  EXPECT_EQ(report.count(Verdict::note), 2U);
  EXPECT_FALSE(compare(before, after, {.strict = true}).passed());
}

}  // namespace
}  // namespace tune::test
