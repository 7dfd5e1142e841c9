#include <libtune/spec/starter.hpp>

namespace tune {

std::string_view starter_spec() {
  return R"spec(# A kernel, described for libtune. Rank it with:
#   tune rank THIS_FILE --device h100-sxm
# A string is a Python expression. It can use the names below, cdiv, round_up, log2, next_pow2,
# and facts such as device.sm_count.
name = "my_kernel"

# Every configuration must meet these. Keep them above the first [section].
constraints = ["32 <= block_x * block_y <= 1024"]

# The size of the job. Override one with --set rows=8192.
[problem]
rows = 4096
columns = 4096

# What there is to choose.
[parameters]
block_x = [16, 32, 64, 128, 256]
block_y = "[2**i for i in range(5)]"
items = "range(1, 5)"  # elements a thread

# Names for expressions that are used more than once.
[derived]
tile_x = "block_x * items"

# Threads in a block, and blocks in the grid: x, y, z.
[launch]
block = ["block_x", "block_y"]
grid = ["cdiv(columns, tile_x)", "cdiv(rows, block_y)"]
# cluster = [2, 1]

# Take these from nvcc -Xptxas -v. What is left out is unknown, and the occupancy is then an
# upper bound.
[resources]
# registers = "16 + 4 * items"
static_shared_bytes = 0
dynamic_shared_bytes = 0

# What a thread does in each step of the main loop, read off the kernel. Each line is optional.
# Without this section only the launch is scored, which picks much worse.
[work]
steps = 1
fp32 = "2 * items"  # instructions; also fp64, fp16, integer, special and tensor_fp16
independent = "items"
# stride is the bytes between neighbouring threads in x, and row_stride in y.
global_loads = { count = "items", bytes = 4, stride = 4, row_stride = "4 * columns" }
global_stores = { count = "items", bytes = 4, stride = 4, row_stride = "4 * columns" }
)spec";
}

}  // namespace tune
