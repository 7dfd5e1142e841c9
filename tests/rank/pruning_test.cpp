#include <libtune/device/catalogue.hpp>
#include <libtune/rank/detail/draw.hpp>
#include <libtune/rank/job.hpp>
#include <libtune/tune.hpp>
#include <tests/support/support.hpp>

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>

namespace tune::test {
namespace {

// Of the parameters a to d, which are from 1 up. It is whole, and now and then divides by zero.
std::string random_amount(Random& random, int depth) {
  if (depth == 0)
    return random.chance(0.8) ? random.pick({"a", "b", "c", "d"})
                              : std::to_string(random.between(1, 9));
  const std::string form = random.pick(
      {"({0} + {1})", "({0} * {1})", "({0} * {1})", "cdiv({0}, {1})", "({0} // {1} + 1)",
       "({0} % {1} + 1)", "min({0}, {1})", "max({0}, {1})", "(abs({0} - {1}) + 1)",
       "({0} if {2} < {1} else {2})", "gcd({0}, {1})", "({0} if {2} == {1} or e == 'x' else {1})",
       "next_pow2({0})", "int(sqrt({0} * {1}))",
       "(abs({0} // ({1} - {2})) + 1 if {1} != {2} else 1)", "(abs(({0} - 9) * (7 - {1})) + 1)",
       "round({0} / {1} + 1)", "(({0} ^ {1}) + 1)", "(abs(99 // ({0} * {1} - 391)) + 1)"});
  const std::array parts{random_amount(random, depth - 1), random_amount(random, depth - 1),
                         random_amount(random, 0)};
  return fmt::format(fmt::runtime(form), parts[0], parts[1], parts[2]);
}

std::string random_spec(Random& random) {
  const auto amount = [&](int depth) { return random_amount(random, depth); };
  std::string text = "constraints = [";
  for (const std::string& constraint : {amount(1) + " <= " + amount(2), "u <= " + amount(1)}) {
    if (random.chance(0.4)) text += '"' + constraint + "\", ";
  }
  text +=
      "]\n[parameters]\na = 'range(1, 65)'\nb = 'range(24, 0, -1)'\nc = '[1 + 7 * i % 20 for i in "
      "range(20)]'\n"
      "d = 'range(1, 11)'\ne = ['x', 'y']\nu = [5, 9, 30]\n"
      "[launch]\nblock = ['a', 'b']\ngrid = [\"cdiv(99999, a * c)\", \"cdiv(999, " +
      amount(1) + ")\"]\n[resources]\n";
  text += "registers = \"16 + d + " + amount(1) + "\"\n";
  text += "dynamic_shared_bytes = \"64 * " + amount(2) + "\"\n";
  if (random.chance(0.2)) text += "max_threads = \"32 * " + amount(1) + "\"\n";
  if (random.chance(0.2)) text += "carveout = 'd * 10'\n";
  if (random.chance(0.2)) text += "barriers = 'd'\n";
  if (random.chance(0.3)) return text;
  text += "[work]\nsteps = \"cdiv(500, d)\"\nfp32 = \"d * c + " + amount(2) + "\"\n";
  text += "stages = \"" + amount(0) + "\"\n";
  return text + "global_loads = {count = 'd', stride = \"4 * " + amount(1) + "\"}\n";
}

// The error, or else all of a scan that does not depend on visiting everything.
std::string outcome_of_scan(const Kernel& kernel, const Device& device, int threads,
                            std::size_t top, double least_rows_to_skip, Counts& counts) try {
  const RunOptions run{.threads = threads};
  ranking::Job job(kernel, device, run);
  job.least_rows_to_skip = least_rows_to_skip;
  const ranking::Scan found = scan(job, top);
  counts = found.counts;
  std::string text = fmt::format("{} tied of {}", found.tied_for_first, to_string(counts.valid));
  for (const ranking::Pick& pick : found.picks)
    text += fmt::format("\n{} {} {}", pick.score, to_string(pick.config), to_string(pick.variants));
  return text;
} catch (const Error& error) {
  return error.what();
}

}  // namespace

TEST(Pruning, ItGivesWhatAFullScanDoes) {
  const char* seed = std::getenv("TUNE_TEST_SEED");
  Random random(seed != nullptr ? std::stoull(seed) : 0);
  constexpr int specs = 40;
  int pruned = 0;
  for (int i = 0; i < specs; ++i) {
    const std::string text = random_spec(random);
    const Kernel kernel = parse_kernel(text);
    const Device device = find_device(random.pick({"h100-sxm", "t4", "mi300x", "rx-7900-xtx"}));
    const auto top = static_cast<std::size_t>(random.pick({1, 10, 50}));
    Counts counts;
    const std::string expected = outcome_of_scan(kernel, device, 0, top, HUGE_VAL, counts);
    ASSERT_EQ(outcome_of_scan(kernel, device, i % 2, top, 0, counts), expected) << device << text;
    pruned += counts.knows_launchable ? 0 : 1;
  }
  EXPECT_GT(pruned, specs / 4);
}

TEST(Pruning, ARankerGivesWhatAFullScanDoes) {
  const char* seed = std::getenv("TUNE_TEST_SEED");
  Random random(seed != nullptr ? std::stoull(seed) : 0);
  constexpr int specs = 40;
  int prepared = 0;
  for (int i = 0; i < specs; ++i) {
    // Here d is a problem value, and so are the sizes.
    std::string text = random_spec(random) + "[problem]\nd = 2\nm = 2\nn = 2\n";
    for (const auto& [from, to] : {std::pair("d = 'range(1, 11)'\n", ""),
                                   {"range(1, 65)", "range(4, 65, 6)"},
                                   {"range(24, 0, -1)", "range(24, 0, -5)"},
                                   {"cdiv(99999,", "cdiv(m,"},
                                   {"cdiv(999,", "cdiv(n,"}})
      boost::replace_first(text, from, to);
    Kernel kernel = parse_kernel(text);
    const Device device = find_device(random.pick({"h100-sxm", "t4", "mi300x"}));
    const RankOptions options{.top = static_cast<std::size_t>(random.pick({1, 3, 12}))};
    const Ranker ranker(kernel, device, options);
    for (int round = 0; round < 5; ++round) {
      const NamedValues problem{{"d", random.between(2, random.chance(0.9) ? 10 : 40)},
                                {"m", random.between(2, 1 << random.between(4, 20))},
                                {"n", random.between(2, 1 << random.between(4, 20))}};
      for (const auto& [name, value] : problem) set_value(kernel.space, name, value);
      Ranking expected;
      Ranking found;
      std::vector<Config> picks;
      const std::string error = error_of([&] { expected = rank(kernel, device, options); });
      ASSERT_EQ(error_of([&] { found = ranker.rank(problem); }), error) << text;
      ASSERT_EQ(error_of([&] { picks = ranker.picks(problem); }), error) << text;
      ASSERT_TRUE(found == expected) << device << to_string(problem) << text;
      ASSERT_TRUE(std::ranges::equal(picks, expected.results, {}, {}, &Candidate::config)) << text;
      prepared += round == 0 && ranker.engine_for(problem).engine == Engine::prepared ? 1 : 0;
    }
  }
  EXPECT_GT(prepared, specs / 2);
}

TEST(Pruning, ASpaceThatConstraintsMakeSmallIsScannedInFull) {
  const Kernel kernel = parse_kernel(R"-(
    constraints = ["3600 % tx == 0", "3600 // tx % gx == 0", "tx % bx == 0",
                   "3600 % ty == 0", "3600 // ty % gy == 0", "ty % by == 0"]
    launch = {block = ["bx", "by"], grid = ["gx", "gy"]}
    [parameters]
    tx = "range(1, 2001)"
    gx = "range(1, 2001)"
    bx = "range(1, 2001)"
    ty = "range(1, 2001)"
    gy = "range(1, 2001)"
    by = "range(1, 2001)"
  )-");
  EXPECT_TRUE(rank(kernel, find_device("t4"), {.top = 3}).counts.knows_launchable);
}

TEST(Pruning, APoolIsDrawnFromASpaceThatIsTooLargeToCount) {
  const Kernel kernel = parse_kernel(R"-(
    constraints = ["(a * b + c * d + e * f) % 4 == 0"]
    parameters = {a = "range(32, 999)", b = "range(1, 99)", c = "range(1, 999)", d = "range(1, 999)", e = "range(1, 999)", f = "range(1, 999)"}
    launch = {block = "a", grid = "b * c * d * e * f"})-");
  const Device device = find_device("t4");
  const RunOptions run{.time_limit_s = 20};
  ranking::Job job(kernel, device, run);
  const std::vector<Config> drawn = ranking::draw_from(job, job.network.groups, 2000, 0);
  EXPECT_NEAR(static_cast<double>(drawn.size()), 2000, 600);
  double large = 0;
  for (const Config& config : drawn) {
    const auto of = [&](const char* name) { return std::get<std::int64_t>(config[name]); };
    EXPECT_EQ((of("a") * of("b") + of("c") * of("d") + of("e") * of("f")) % 4, 0);
    large += of("a") > 515 ? 1 : 0;
  }
  EXPECT_NEAR(large / static_cast<double>(drawn.size()), 0.5, 0.05);
}

TEST(Pruning, CountsThatItDoesNotKnowAreShownAsUnknown) {
  const std::string command =
      "tune rank stencil --device t4 --set 'block_x=range(1, 1025)' --set 'block_y=range(1, 65)' "
      "--set 'tile_y=range(1, 71)' --top 3 ";
  const Json quick(shell(command + "--format json").out);
  const Json counted(shell(command + "--format json --count-all").out);
  EXPECT_EQ(quick["counts"].at("valid").text(), std::to_string(1024 * 64 * 70 * 2));
  EXPECT_FALSE(quick["counts"].find("launchable") || quick.root().find("cannot_launch"));
  EXPECT_TRUE(counted["counts"].find("launchable") && counted["cannot_launch"].find("block_size"));
  EXPECT_EQ(shell(command + "--format csv").out, shell(command + "--format csv --count-all").out);
  EXPECT_THAT(shell(command).out, HasSubstr("those that cannot win were skipped"));
}

}  // namespace tune::test
