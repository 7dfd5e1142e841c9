// C = A B for row-major fp32 matrices of any size. A block of BX x BY threads computes a tile of
// (BY * TM) x (BX * TN). A thread's outputs are a block's width and height apart.
extern "C" __global__ void tiled_matmul(const float* __restrict__ a, const float* __restrict__ b,
                                        float* __restrict__ c, int m, int n, int k) {
  constexpr int rows = BY * TM;
  constexpr int columns = BX * TN;
  __shared__ float a_tile[BK][rows + 1];  // transposed, and padded against bank conflicts
  __shared__ float b_tile[BK][columns];

  const int thread = threadIdx.y * BX + threadIdx.x;
  const int first_row = blockIdx.y * rows;
  const int first_column = blockIdx.x * columns;
  float sums[TM][TN] = {};

  for (int first_k = 0; first_k < k; first_k += BK) {
    for (int i = thread; i < rows * BK; i += BX * BY) {
      const int row = first_row + i / BK;
      const int depth = first_k + i % BK;
      a_tile[i % BK][i / BK] = row < m && depth < k ? a[size_t(row) * k + depth] : 0.0f;
    }
    for (int i = thread; i < BK * columns; i += BX * BY) {
      const int depth = first_k + i / columns;
      const int column = first_column + i % columns;
      b_tile[i / columns][i % columns] = depth < k && column < n ? b[size_t(depth) * n + column] : 0.0f;
    }
    __syncthreads();
#pragma unroll
    for (int depth = 0; depth < BK; ++depth) {
#pragma unroll
      for (int i = 0; i < TM; ++i) {
#pragma unroll
        for (int j = 0; j < TN; ++j) {
          sums[i][j] += a_tile[depth][threadIdx.y + i * BY] * b_tile[depth][threadIdx.x + j * BX];
        }
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < TM; ++i) {
#pragma unroll
    for (int j = 0; j < TN; ++j) {
      const int row = first_row + threadIdx.y + i * BY;
      const int column = first_column + threadIdx.x + j * BX;
      if (row < m && column < n) c[size_t(row) * n + column] = sums[i][j];
    }
  }
}
