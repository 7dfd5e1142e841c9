import itertools
import warnings

import pytest
import triton
import triton.language as tl

import libtune


class Tensor:
    dtype = "float16"

    def data_ptr(self):
        return 1024

    def stride(self, _dimension):
        return 1


def matmul(a, b, c, M, N, K, BLOCK_SIZE_M: tl.constexpr, BN: tl.constexpr, tile_k: tl.constexpr):
    rows = tl.program_id(0) * BLOCK_SIZE_M + tl.arange(0, BLOCK_SIZE_M)[:, None]
    columns = tl.program_id(1) * BN + tl.arange(0, BN)[None, :]
    tl.static_assert(BN != 64)
    total = tl.zeros((BLOCK_SIZE_M, BN), tl.float32)
    for start in range(0, K, tile_k):
        steps = start + tl.arange(0, tile_k)
        total += tl.dot(
            tl.load(a + rows * K + steps[None, :]), tl.load(b + steps[:, None] * N + columns)
        )
    tl.store(c + rows * N + columns, total.to(tl.float16))


CONFIGS = [
    triton.Config({"BLOCK_SIZE_M": m, "BN": n, "tile_k": k}, num_warps=4, num_stages=stages)
    for m, n, k, stages in itertools.product([32, 64, 128], [32, 64, 128], [32, 128], [2, 5])
]


def pruned(hook, size, configs=CONFIGS):
    tuner = triton.autotune(configs, key=["M"], prune_configs_by=hook)(triton.jit(matmul))
    tuner.nargs = dict(zip(tuner.arg_names, [Tensor()] * 3 + [size, size], strict=False))
    return tuner.prune_configs({"K": 4096, "grid": (1,), "warmup": False})


@pytest.mark.filterwarnings("error:libtune")
def test_the_autotuner_keeps_what_rank_picks():
    def row(config):
        return dict(zip(("BLOCK_M", "BLOCK_N", "BLOCK_K"), config.kwargs.values(), strict=True)) | {
            "num_warps": 4,
            "num_stages": config.num_stages,
        }

    hook = libtune.triton.prune("matmul", 4, device="rtx-4090")
    for size in (64, 4096):
        problem = {"m": size, "n": size, "constant_sizes": False}
        only = [row(config) for config in CONFIGS]
        expected = libtune.rank("matmul", "rtx-4090", set=problem, only=only, top=4, spread=True)
        assert [row(c) | {"SPLIT_K": 1} for c in pruned(hook, size)] == [
            r.config for r in expected.results
        ]
    assert pruned(hook, 64) != pruned(hook, 4096)


def test_what_cannot_be_ranked_warns_once_and_is_kept():
    hook = libtune.triton.prune("attention", device="sm_90")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert pruned(hook, 64) == pruned(hook, 128) == CONFIGS
    assert ["queries" in str(warning.message) for warning in caught] == [True]


@pytest.mark.filterwarnings("error:libtune")
def test_compiling_drops_what_does_not_compile():
    assert any(c.kwargs["BN"] == 64 for c in pruned(libtune.triton.prune(k=3, device="sm_80"), 512))
    kept = pruned(libtune.triton.prune(k=3, device="sm_80", compile=True), 512)
    assert len(kept) == 3 and all(config.kwargs["BN"] != 64 for config in kept)


def test_generated_configs_have_the_users_names():
    names = {"BLOCK_M": "BLOCK_SIZE_M", "BLOCK_N": "BN", "BLOCK_K": "tile_k"}
    configs = libtune.triton.configs("matmul", 6, device="h100-sxm", names=names)
    assert len(set(map(str, configs))) == 6
    assert all(list(config.kwargs) == list(names.values()) for config in configs)
