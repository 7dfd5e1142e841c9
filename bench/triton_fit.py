"""Whether the matmul template knows which configurations fit, against Triton's own compiler."""

import random
import sys
from typing import Any
from unittest.mock import patch

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.compiler import CUDABackend
from triton.compiler import ASTSource

TYPES = {"fp16": "fp16", "bf16": "bf16", "tf32": "fp32", "fp32": "fp32", "fp8": "fp8e5"}
# The most shared memory that a block can opt in to, from the CUDA Programming Guide.
CAPACITY_BYTES = {80: 163 * 1024, 89: 99 * 1024, 90: 227 * 1024, 120: 99 * 1024}


@triton.jit  # type: ignore[untyped-decorator]
def matmul(  # type: ignore[no-untyped-def]
    a,
    b,
    c,
    m,
    n,
    k,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
    a_transposed: tl.constexpr,
    b_transposed: tl.constexpr,
    precision: tl.constexpr,
):
    rows = (tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M))[:, None]
    columns = (tl.program_id(1) * BLOCK_N + tl.arange(0, BLOCK_N))[None, :]
    total = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
    for start in range(0, k, BLOCK_K):
        across = start + tl.arange(0, BLOCK_K)[None, :]
        down = start + tl.arange(0, BLOCK_K)[:, None]
        in_a = across * m + rows if a_transposed else rows * k + across
        in_b = columns * k + down if b_transposed else down * n + columns
        left = tl.load(a + in_a, (rows < m) & (across < k), 0.0)
        right = tl.load(b + in_b, (down < k) & (columns < n), 0.0)
        total = tl.dot(left, right, total, input_precision=precision)
    tl.store(c + rows * n + columns, total.to(c.dtype.element_ty), (rows < m) & (columns < n))


def compiled_shared_bytes(capability: int, problem: dict[str, Any], config: dict[str, int]) -> int:
    dtype = problem["dtype"]
    constants = {name: value for name, value in config.items() if name.startswith("BLOCK")}
    constants |= {name: problem[name] for name in ("a_transposed", "b_transposed")}
    precision = {"precision": "ieee" if dtype == "fp32" else "tf32"}
    signature = dict.fromkeys("ab", "*" + TYPES[dtype])
    signature["c"] = "*fp16" if dtype == "fp8" else signature["a"]
    signature |= dict.fromkeys("mnk", "i32") | dict.fromkeys(constants | precision, "constexpr")
    aligned = {(i,): [["tt.divisibility", 16]] for i in range(6)}
    options = {name: config[name] for name in ("num_warps", "num_stages")}
    source = ASTSource(matmul, signature, constants | precision, aligned)
    # Shared memory is laid out before ptxas runs, which would take most of the time.
    with patch.object(CUDABackend, "make_cubin", return_value=b""):
        kernel = triton.compile(source, GPUTarget("cuda", capability, 32), options)
    return int(kernel.metadata.shared)


def cases(count: int, seed: int) -> list[tuple[int, dict[str, Any], dict[str, int]]]:
    draw = random.Random(seed).choice
    found: list[tuple[int, dict[str, Any], dict[str, int]]] = []
    while len(found) < count:
        problem: dict[str, Any] = {
            "dtype": draw(list(TYPES)),
            "a_transposed": draw([0, 1]),
            "b_transposed": draw([0, 1]),
        }
        config = {name: draw([32, 64, 128, 256]) for name in ("BLOCK_M", "BLOCK_N")}
        config |= {
            "BLOCK_K": draw([32, 64, 128]),
            "num_warps": draw([4, 8]),
            "num_stages": draw([1, 2, 3, 4, 5]),
        }
        # Without tensor cores the whole product is unrolled, and large tiles take minutes.
        products = config["BLOCK_M"] * config["BLOCK_N"] * config["BLOCK_K"] // config["num_warps"]
        if problem["dtype"] != "fp32" or products <= 2**17:
            found.append((draw(list(CAPACITY_BYTES)), problem, config))
    return found


def main() -> None:
    import libtune

    right = rejected = exact = 0
    drawn = cases(240, int(sys.argv[1]) if sys.argv[1:] else 0)
    for capability, problem, config in drawn:
        shared_bytes = compiled_shared_bytes(capability, problem, config)
        fits = shared_bytes <= CAPACITY_BYTES[capability]
        results = libtune.rank("matmul", f"sm_{capability}", set=problem, only=[config]).results
        right += fits == bool(results)
        rejected += fits and not results
        exact += bool(results) and results[0].shared_bytes == shared_bytes
        if fits != bool(results):
            print(f"sm_{capability} {problem} {config}: Triton takes {shared_bytes} bytes")
    print(f"Triton {triton.__version__}: right about fitting on {right} of {len(drawn)}")
    print(f"Rejected though they fit: {rejected}; accepted with the exact bytes: {exact}")


if __name__ == "__main__":
    main()
