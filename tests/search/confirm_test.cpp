#include <libtune/os/digest.hpp>
#include <libtune/tune.hpp>
#include <tests/support/support.hpp>

namespace tune::test {
namespace {

Search blur_search(SearchOptions options = {}) {
  return {read_kernel(source_path("examples/blur.toml")), find_device("h100-sxm"),
          std::move(options)};
}

double true_ms(const NamedValues& config) {
  const auto value = [&](const char* name) { return to_number(*find_value(config, name)).value(); };
  return 1 + 0.1 * std::abs(std::log2(value("bx") / 64)) + 0.02 * value("by") + 0.2 / value("tile");
}

// Returns the number of repeats.
int search_and_confirm(Search& search, std::size_t budget,
                       const std::function<std::optional<double>(const NamedValues&)>& measure) {
  while (search.told_count() < budget) {
    const NamedValues config = search.ask().at(0).named_values();
    search.tell({config, measure(config)});
  }
  int repeats = 0;
  for (; const std::optional<Config> leader = search.next_to_confirm(); ++repeats)
    search.tell_repeat(leader->named_values(), measure(leader->named_values()));
  return repeats;
}

TEST(Confirm, TheReportedTimeIsNearTheTruthDespiteNoise) {
  constexpr int searches = 200;
  std::mt19937_64 engine(std::uint64_t{3});
  std::normal_distribution noise(1.0, 0.2);
  double error = 0;
  double bias = 0;
  double repeats = 0;
  for (std::uint64_t seed = 0; seed < searches; ++seed) {
    Search search = blur_search({.seed = seed});
    repeats += search_and_confirm(search, 30, [&](const NamedValues& config) {
      return true_ms(config) * std::max(0.1, noise(engine));
    });
    const Trial& best = *search.report().best();
    error += std::abs(best.time_ms.value() / true_ms(best.config) - 1);
    bias += best.time_ms.value() / true_ms(best.config) - 1;
  }
  std::cout << "error " << error / searches << ", bias " << bias / searches << ", repeats "
            << repeats / searches << '\n';
  EXPECT_LT(error / searches, 0.08);
  EXPECT_LT(std::abs(bias / searches), 0.08);
}

TEST(Confirm, AQuietBenchmarkNeedsFourRepeatsAndADriftingOneEnds) {
  Search quiet = blur_search();
  EXPECT_EQ(search_and_confirm(quiet, 20, true_ms), 4);
  EXPECT_EQ(quiet.report().best()->time_ms, true_ms(quiet.report().best()->config));
  Search drifting = blur_search();
  double time_ms = 1;
  EXPECT_LE(search_and_confirm(drifting, 60, [&](const NamedValues&) { return time_ms += 0.01; }),
            8 * 12);
}

TEST(Confirm, AnOutlierWinsOnlyIfItRecursAndIsNoFailedLaunch) {
  // Its runs take these times, and then the last again and again.
  const auto wins = [](std::vector<std::optional<double>> runs_ms, SearchOptions options = {}) {
    Search search = blur_search(std::move(options));
    const NamedValues odd = search.ask().at(0).named_values();
    std::size_t run = 0;
    search.tell({odd, runs_ms[0]});
    search_and_confirm(search, 15, [&](const NamedValues& config) {
      return config == odd ? runs_ms[std::min(++run, runs_ms.size() - 1)] : 10 * true_ms(config);
    });
    return search.report().best()->config == odd;
  };
  EXPECT_TRUE(wins({0.3}));
  EXPECT_FALSE(wins({0.3, 50}));
  EXPECT_FALSE(wins({0.3, std::nullopt, 0.3}));
  EXPECT_FALSE(wins({0.002}));
  EXPECT_TRUE(wins({0.002}, {.trust_outliers = true}));
}

TEST(Confirm, ATimeBelowWhatTheHardwareAllowsIsSuspect) {
  // The H100's 989 TFLOPS need 0.139 ms for this product.
  Search search(read_kernel("matmul"), find_device("h100-sxm"));
  for (const double time_ms : {0.2, 0.03, 0.14})
    search.tell({search.ask().at(0).named_values(), time_ms});
  EXPECT_THAT(search.report().trials[1].doubt, HasSubstr("the hardware needs"));
  EXPECT_EQ(search.report().best()->time_ms, 0.14);
}

TEST(Search, ACopyGoesOnByItself) {
  Search original = blur_search();
  original.tell({original.ask().at(0).named_values(), 1});
  Search copy = original;
  const Config next = copy.ask().at(0);
  copy.tell({next.named_values(), 2});
  EXPECT_EQ(original.report().trials.size(), 1U);
  EXPECT_EQ(original.ask().at(0), next);
}

TEST(Digest, IsSha1OfTheTextsAndTheirLengths) {
  EXPECT_EQ(digest({}), "da39a3ee5e6b4b0d3255bfef95601890afd80709");
  EXPECT_EQ(digest({"ab", "", "c"}), shell("printf 2:ab0:1:c | sha1sum | head -c 40").out);
}

}  // namespace
}  // namespace tune::test
