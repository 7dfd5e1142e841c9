#include "support.hpp"

#include <libtune/tune.hpp>

namespace tune::bench {
namespace {

void list_eight(benchmark::State& state) {
  const std::vector<std::string> files = eight_spaces(state);
  for ([[maybe_unused]] auto iteration : state) {
    for (const std::string& file : files) {
      benchmark::DoNotOptimize(Space(read_kernel(file).space, {}, {.threads = 1}).list());
    }
  }
}
BENCHMARK(list_eight)->Unit(benchmark::kMillisecond);

void peer_kernel_tuner(benchmark::State& state) {
  time_peer(state, "kernel_tuner", eight_spaces(state));
}
BENCHMARK(peer_kernel_tuner)->Iterations(1)->UseManualTime()->Unit(benchmark::kMillisecond);

// One constraint reads every parameter, so nothing can be factored out.
void count_coupled(benchmark::State& state) {
  const Kernel kernel = parse_kernel(R"-(
    constraints = ["(a * b + c * d) % 7 < 2"]
    parameters = {a = "range(120)", b = "range(120)", c = "range(120)", d = "range(120)"})-");
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(
        Space(kernel.space, {}, {.threads = static_cast<int>(state.range(0))}).count());
  }
}
BENCHMARK(count_coupled)->Arg(1)->Arg(2)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace tune::bench
