#include <libtune/format/json_writer.hpp>
#include <libtune/spec/kernel_record.hpp>
#include <libtune/tune.hpp>
#include <tests/support/support.hpp>

#include <set>

namespace tune::test {
namespace {

// Far too large to list, and its times follow parameters that the model knows nothing of.
const char* const hidden_bowl = R"-(
  constraints = ["(a + b) % 2 == 0"]
  parameters = {t = [64, 128, 256], a = "range(1, 65)", b = "range(1, 65)", c = "range(1, 65)", d = "range(1, 65)", mode = ["x", "y", "z"]}
  launch = {block = "t", grid = "cdiv(2**24, t)"})-";

Trial bowl_trial(const Config& config) {
  double time_ms = 1;
  for (const char* name : {"a", "b", "c", "d"})
    time_ms += std::pow(std::log(to_number(config[name]).value() / 16), 2);
  return {config.named_values(), when(config["mode"] != Value("y"), time_ms)};
}

SearchReport searched(std::size_t budget, SearchOptions options) {
  Search search(parse_kernel(hidden_bowl), find_device("h100-sxm"), std::move(options));
  while (search.report().trials.size() < budget) search.tell(bowl_trial(search.ask().at(0)));
  return search.report();
}

TEST(Search, FindsTheBottomOfAHugeSpaceAndAvoidsFailures) {
  const SearchReport report = searched(80, {.seed = 1});
  // One random configuration in 400 is this fast, and a third fail.
  EXPECT_LT(report.best()->time_ms, 1.15);
  EXPECT_LT(std::ranges::count_if(report.trials, [](const Trial& t) { return !t.time_ms; }), 20);
  const SearchReport warm = searched(5, {.seed = 2, .warm_start = {report.trials}});
  EXPECT_LT(warm.best()->time_ms, 1.5);
}

TEST(Search, IsReproducibleFromItsSeed) {
  EXPECT_EQ(searched(6, {.seed = 3}).trials,
            searched(6, {.seed = 3, .run = {.threads = 1}}).trials);
  EXPECT_NE(searched(6, {.seed = 3}).trials, searched(6, {.seed = 4}).trials);
}

TEST(Search, AsksForEachLaunchableConfigurationOnce) {
  const Kernel kernel = read_kernel(source_path("examples/blur.toml"));
  const Device device = find_device("sm_80");
  Search search(kernel, device);
  std::set<std::string> asked;
  for (auto configs = search.ask(7); !configs.empty(); configs = search.ask(7)) {
    for (const Config& config : configs) EXPECT_TRUE(asked.insert(to_string(config)).second);
    EXPECT_TRUE(search.tell({configs[0].named_values(), 1}));
    EXPECT_FALSE(search.tell({configs[0].named_values(), 2}));
  }
  EXPECT_EQ(rank(kernel, device).counts.launchable, asked.size());
  EXPECT_THAT(error_of([&] { search.tell({{{"bx", 16}, {"by", 1}, {"tile", 1}}, 1}); }),
              HasSubstr("constraints reject"));
  EXPECT_THAT(error_of([&] { search.tell({{{"bx", 17}, {"by", 4}, {"tile", 1}}, 1}); }),
              HasSubstr("not a value of bx"));
  EXPECT_THAT(error_of([&] { search.tell({{{"bx", 16}, {"by", 4}, {"tile", 1}}, 0}); }),
              HasSubstr("above zero"));
}

TEST(SpecRecord, ReadsBackAsAKernelThatRanksTheSame) {
  for (const std::string& spec :
       {std::string("matmul"), source_path("examples/convolution.toml")}) {
    const Kernel kernel = read_kernel(spec);
    const Json record(json_text([&](RecordWriter& writer) { write_fields(writer, kernel); }));
    EXPECT_TRUE(rank(kernel_from(record.root()), find_device("sm_90")) ==
                rank(kernel, find_device("sm_90")));
  }
}

}  // namespace
}  // namespace tune::test
