// Adds the n elements of `in` to `*total`. The grid strides over them; then each block halves its
// threads' sums in shared memory, and adds the last one atomically. Threads must be a power of two.
template <int Threads, int Loads>
__global__ void __launch_bounds__(Threads)
    sum_reduction(const float* __restrict__ in, float* total, size_t n) {
  __shared__ float partial[Threads];
  float sums[Loads] = {};
  const size_t stride = size_t(gridDim.x) * Threads * Loads;
  for (size_t first = size_t(blockIdx.x) * Threads * Loads + threadIdx.x; first < n; first += stride) {
#pragma unroll
    for (int i = 0; i < Loads; ++i) sums[i] += first + i * Threads < n ? in[first + i * Threads] : 0.0f;
  }
#pragma unroll
  for (int i = 1; i < Loads; ++i) sums[0] += sums[i];

  partial[threadIdx.x] = sums[0];
  for (unsigned half = Threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) atomicAdd(total, partial[0]);
}
