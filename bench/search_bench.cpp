#include "support.hpp"

#include <libtune/tune.hpp>

namespace tune::bench {
namespace {

// After 200 measurements in a space of 100,000. With the argument 0, there is no tell.
void ask_and_tell(benchmark::State& state) {
  Search search(parse_kernel(R"-(
    parameters = {t = "range(32, 321, 32)", a = "range(1, 11)", b = "range(1, 11)", c = "range(10)", d = "range(10)"}
    launch = {block = "t", grid = "cdiv(2**24, t * a * b)"})-"),
                find_device("h100-sxm"));
  const auto step = [&] {
    const Config config = search.ask().at(0);
    search.tell({config.named_values(),
                 1 + static_cast<double>(std::hash<Config>()(config) % 1000) / 1000});
  };
  for (int i = 0; i < 200; ++i) step();
  for ([[maybe_unused]] auto iteration : state) {
    if (state.range(0) == 1) step();
    if (state.range(0) == 0) search.set_pending(search.ask().at(0), false);
  }
}
BENCHMARK(ask_and_tell)->Arg(0)->Arg(1)->Iterations(20)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace tune::bench
