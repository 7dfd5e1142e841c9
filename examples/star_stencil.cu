// The mean of each cell and its RADIUS neighbours in each of the four directions. Cells past the
// edge repeat the edge. A thread computes tile_y cells down a column.
__device__ inline int within(int index, int size) {
  return index < 0 ? 0 : index < size ? index : size - 1;
}

extern "C" __global__ void star_stencil(const float* __restrict__ in, float* __restrict__ out,
                                        int nx, int ny) {
  const int first_x = blockIdx.x * block_x;
  const int first_y = blockIdx.y * block_y * tile_y;
  // Both take positions within the block's tile.
  const auto from_global = [&](int x, int y) {
    return in[size_t(within(first_y + y, ny)) * nx + within(first_x + x, nx)];
  };
#if use_shared
  constexpr int width = block_x + 2 * RADIUS;
  constexpr int height = block_y * tile_y + 2 * RADIUS;
  __shared__ float tile[height][width];
  for (int y = threadIdx.y; y < height; y += block_y) {
    for (int x = threadIdx.x; x < width; x += block_x) tile[y][x] = from_global(x - RADIUS, y - RADIUS);
  }
  __syncthreads();
  const auto cell = [&](int x, int y) { return tile[y + RADIUS][x + RADIUS]; };
#else
  const auto cell = from_global;
#endif

  const int x = threadIdx.x;
#pragma unroll
  for (int i = 0; i < tile_y; ++i) {
    const int y = threadIdx.y * tile_y + i;
    float sum = cell(x, y);
#pragma unroll
    for (int r = 1; r <= RADIUS; ++r) sum += cell(x - r, y) + cell(x + r, y) + cell(x, y - r) + cell(x, y + r);
    if (first_x + x < nx && first_y + y < ny) {
      out[size_t(first_y + y) * nx + first_x + x] = sum * (1.0f / (4 * RADIUS + 1));
    }
  }
}
