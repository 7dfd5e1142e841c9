// Runs an example kernel on the host, with a thread for each GPU thread and one block at a time,
// and compares its result with a plain loop's. Compiled as C++ with the kernel's macros.
#include <barrier>
#include <cmath>
#include <cstdio>
#include <thread>
#include <vector>

struct Index {
  unsigned x = 1, y = 1;
};
thread_local Index threadIdx, blockIdx;
Index gridDim;
std::barrier<>* block_barrier;
using std::size_t;

#define __global__
#define __device__
#define __shared__ static
#define __launch_bounds__(threads)
void __syncthreads() { block_barrier->arrive_and_wait(); }
void atomicAdd(float* total, float term) { *total += term; }

#include KERNEL_FILE

void launch(Index grid, Index block, auto kernel) {
  gridDim = grid;
  std::barrier<> barrier(block.x * block.y);
  block_barrier = &barrier;
  std::vector<std::jthread> threads;
  for (unsigned t = 0; t < block.x * block.y; ++t) {
    threads.emplace_back([=] {
      threadIdx = {t % block.x, t / block.x};
      for (unsigned b = 0; b < grid.x * grid.y; ++b, __syncthreads()) blockIdx = {b % grid.x, b / grid.x}, kernel();
    });
  }
}

unsigned cdiv(unsigned a, unsigned b) { return (a + b - 1) / b; }

int main() {
  const int m = 45, n = 71, k = 23;
  std::vector<float> in(10000);
  for (size_t i = 0; i < in.size(); ++i) in[i] = float(i * 7919 % 13) - 5;
  std::vector<float> got(m * n), expected(m * n);
#if defined(BK)
  launch({cdiv(n, BX * TN), cdiv(m, BY * TM)}, {BX, BY}, [&] { tiled_matmul(&in[0], &in[5000], &got[0], m, n, k); });
  for (int i = 0; i < m * n * k; ++i) expected[i / k] += in[i / k / n * k + i % k] * in[5000 + i % k * n + i / k % n];
#elif defined(RADIUS)
  launch({cdiv(n, block_x), cdiv(m, block_y * tile_y)}, {block_x, block_y}, [&] { star_stencil(&in[0], &got[0], n, m); });
  for (int i = 0; i < m * n; ++i) {
    for (int r = -RADIUS; r <= RADIUS; ++r) {
      expected[i] += in[i / n * n + std::min(std::max(i % n + r, 0), n - 1)];
      if (r != 0) expected[i] += in[std::min(std::max(i / n + r, 0), m - 1) * n + i % n];
    }
    expected[i] /= 4 * RADIUS + 1;
  }
#else
  launch({3}, {64}, [&] { sum_reduction<64, 4>(&in[0], &got[0], 9999); });
  for (int i = 0; i < 9999; ++i) expected[0] += in[i];
#endif
  for (int i = 0; i < m * n; ++i) {
    if (std::abs(got[i] - expected[i]) > 1e-4) return std::printf("%d: %g for %g\n", i, got[i], expected[i]), 1;
  }
}
