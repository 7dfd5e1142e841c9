// Counting four published spaces, beside the loop nest that one would write for each, with every
// constraint hoisted and free parameters multiplied out.
#include "support.hpp"

#include <libtune/tune.hpp>

namespace tune::bench {
namespace {

// The lists come from the file, as they do for libtune, so the compiler cannot do the counting.
struct Lists {
  const Axes& axes;
  std::vector<int> operator()(const char* name) const {
    std::vector<int> values;
    for (const Value& value : std::ranges::find(axes, name, &Axis::name)->values)
      values.push_back(static_cast<int>(std::get<std::int64_t>(value)));
    return values;
  }
};
using Loop = std::function<std::uint64_t()>;

// NOLINTBEGIN(readability-function-cognitive-complexity): they are deep nests on purpose
Loop hotspot(const Lists& of) {
  return [bxs = of("block_size_x"), bys = of("block_size_y"), txs = of("tile_size_x"),
          tys = of("tile_size_y"), times = of("temporal_tiling_factor"),
          unrolls = of("loop_unroll_factor_t"), powers = of("sh_power"),
          residents = of("blocks_per_sm")] {
    std::uint64_t count = 0;
    for (const int t : times) {
      const auto ways = std::ranges::count_if(unrolls, [t](int u) { return t % u == 0; });
      for (const int bx : bxs)
        for (const int by : bys) {
          if (bx * by < 32 || bx * by > 1024) continue;
          for (const int tx : txs)
            for (const int ty : tys)
              for (const int power : powers) {
                const int bytes = (bx * tx + t * 2) * (by * ty + t * 2) * (2 + power) * 4;
                if (bytes > 49152) continue;
                for (const int blocks : residents) count += bytes * blocks <= 102400 ? ways : 0;
              }
        }
    }
    return count;
  };
}

Loop microhh(const Lists& of) {
  return [xs = of("BLOCK_SIZE_X"), ys = of("BLOCK_SIZE_Y"), zs = of("BLOCK_SIZE_Z"),
          residents = of("BLOCKS_PER_MP"),
          tiles = std::array{of("TILING_FACTOR_X"), of("TILING_FACTOR_Y"), of("TILING_FACTOR_Z")},
          unrolls = std::array{of("LOOP_UNROLL_FACTOR_X"), of("LOOP_UNROLL_FACTOR_Y"),
                               of("LOOP_UNROLL_FACTOR_Z")}] {
    std::uint64_t count = 0;
    for (const int x : xs)
      for (const int y : ys)
        for (const int z : zs) {
          if (x * y * z < 32 || x * y * z > 1536) continue;
          for (const int blocks : residents) {
            if (x * y * z * blocks > 1024) continue;
            for (const int tx : tiles[0])
              for (const int ux : unrolls[0]) {
                if (tx % ux != 0) continue;
                for (const int ty : tiles[1])
                  for (const int uy : unrolls[1]) {
                    if (ty % uy != 0) continue;
                    for (const int tz : tiles[2])
                      for (const int uz : unrolls[2]) count += tz % uz == 0 ? 1 : 0;
                  }
              }
          }
        }
    return count;
  };
}

Loop gaussian(const Lists& of) {
  return [sizes = of("L_CB_SIZE_L_1"), n = of("INPUT_SIZE_L_1")[0]] {
    const auto each_way = [&](const auto& visit) {
      for (const int local : sizes)
        for (const int own : sizes) {
          if (n % local != 0 || local % own != 0) continue;
          for (const int groups : sizes) {
            if (n / local % groups != 0) continue;
            for (const int items : sizes)
              if (local / own % items == 0) visit(items);
          }
        }
    };
    std::uint64_t count = 0;
    each_way(
        [&](int first) { each_way([&](int second) { count += first * second <= 1024 ? 1 : 0; }); });
    return count * 4 * 6 * 2;  // caches, result levels and dimension orders
  };
}

Loop sgemm(const Lists& of) {
  return [sizes = of("MWG"), widths = of("VWM")] {
    std::uint64_t count = 0;
    std::vector<int> divisors;
    std::ranges::copy_if(sizes, std::back_inserter(divisors),
                         [](int size) { return 256 % size == 0; });
    for (const int k : divisors) {
      const auto unrolls = std::ranges::count_if(divisors, [k](int u) { return k % u == 0; });
      for (const int m : divisors)
        for (const int n : divisors)
          for (const int mc : divisors)
            for (const int nc : divisors) {
              if (m % mc != 0 || n % nc != 0 || mc * nc > 1024) continue;
              for (const int ma : divisors) {
                if (m % ma != 0 || mc * nc % ma != 0 || k % (mc * nc / ma) != 0) continue;
                for (const int nb : divisors) {
                  if (n % nb != 0 || mc * nc % nb != 0 || k % (mc * nc / nb) != 0) continue;
                  for (const int vm : widths) {
                    if (m / mc % vm != 0 || m / ma % vm != 0) continue;
                    for (const int vn : widths) {
                      if (n / nc % vn != 0 || n / nb % vn != 0) continue;
                      for (const int staged : {0, 1, 2, 3})
                        count += (staged % 2 * k * m / vm + staged / 2 * k * n / vn) * 4 <= 49152
                                     ? 4 * unrolls
                                     : 0;
                    }
                  }
                }
              }
            }
    }
    return count;
  };
}
// NOLINTEND(readability-function-cognitive-complexity)

void time_count(benchmark::State& state, const char* name, Loop (*loop_of)(const Lists&)) {
  for (const std::string& file : published_spaces(state, {name})) {
    const SpaceDescription description = read_kernel(file).space;
    const Space space(description);
    const Loop loop = loop_of != nullptr ? loop_of({space.axes()}) : [&] {
      return Space(description, {}, {.threads = 1}).count().to_uint64().value_or(0);
    };
    if (space.count() != loop()) return state.SkipWithError("the counts differ");
    for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(loop());
  }
}

void time_pyatf(benchmark::State& state, const char* name) {
  time_peer(state, "pyatf", published_spaces(state, {name}));
}

const bool loops_registered = [] {
  for (const auto& [name, loop] : {std::pair("hotspot", &hotspot),
                                   {"microhh", microhh},
                                   {"atf_gaussian_pow2", gaussian},
                                   {"atf_sgemm_256", sgemm}}) {
    const std::string suffix = std::string("/") + name;
    benchmark::RegisterBenchmark(("count" + suffix).c_str(), time_count, name, nullptr)
        ->Unit(benchmark::kMillisecond);
    benchmark::RegisterBenchmark(("peer_loop" + suffix).c_str(), time_count, name, loop)
        ->Unit(benchmark::kMillisecond);
    benchmark::RegisterBenchmark(("peer_pyatf" + suffix).c_str(), time_pyatf, name)
        ->Iterations(1)
        ->Repetitions(1)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
  return true;
}();

}  // namespace
}  // namespace tune::bench
