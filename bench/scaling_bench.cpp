// The library's features, on an input and on one of ten times the size.
#include "support.hpp"

#include <libtune/tune.hpp>

#include <fmt/format.h>
#include <malloc.h>

namespace tune::bench {
namespace {

Kernel kernel_with_list_of(std::int64_t values) {
  return parse_kernel(fmt::format(R"-(
    constraints = ["(a * b + f * 2) % 7 < 3 or kind == 'x' and a % b == 0"]
    parameters = {{a = "range(1, {})", b = "range(1, 41)", kind = ["x", "y"], f = [0.5, 1.5, 2.5]}}
    launch = {{block = "32 + (a * b) % 480", grid = "cdiv(2**26, a + b)"}})-",
                                  values + 1));
}

Ranking ranked(std::int64_t values, RankOptions options) {
  options.run.threads = 1;
  return rank(kernel_with_list_of(values), find_device("h100-sxm"), options);
}

Space space_of(std::int64_t values) {
  return Space(kernel_with_list_of(values).space, {}, {.threads = 1});
}

Cover cover_of(std::int64_t shapes) {
  std::vector<WeightedProblem> problems;
  for (std::int64_t i = 0; i < shapes; ++i)
    problems.push_back({{{"m", 2 + i * 7919 % 9973}, {"n", 16 + i * 31 % 997 * 16}}});
  return cover(Ranker(read_kernel("matmul"), find_device("h100-sxm")), problems, 8, 1);
}

template <class Feature>
void register_scaling(const std::string& name, std::int64_t size, Feature feature) {
  for (const std::int64_t times : {1, 10}) {
    const auto run = [=](benchmark::State& state) {
      for ([[maybe_unused]] auto iteration : state) {
        benchmark::DoNotOptimize(feature(times * size));
        // Or else only the larger input would have to get its memory from the system each time.
        malloc_trim(0);
      }
    };
    benchmark::RegisterBenchmark(fmt::format("scale_{}/{}", name, times).c_str(), run)
        ->Unit(benchmark::kMillisecond);
  }
}

const bool scaling_registered = [] {
  using Size = std::int64_t;
  register_scaling("count", 10'000, [](Size n) { return space_of(n).count(); });
  register_scaling("list", 5000, [](Size n) { return space_of(n).list(); });
  register_scaling("sample", 2000,
                   [](Size n) { return space_of(5000).sample(static_cast<std::size_t>(n), 0); });
  register_scaling("rank", 10'000, [](Size n) { return ranked(n, {}); });
  register_scaling("rank_all", 500, [](Size n) { return ranked(n, {.top = all_results}); });
  register_scaling("spread", 5000, [](Size n) { return ranked(n, {.spread = true}); });
  register_scaling("cover", 500, cover_of);
  return true;
}();

}  // namespace
}  // namespace tune::bench
