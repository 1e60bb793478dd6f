"""The GPU half of the library's suite gives right results on the simulator, and has no errors."""

import re

import pytest
from checker import BUILD
from simulated import assert_passed_clean, conflicts, run_tests

OPS = [
    "add",
    "transpose",
    "scan",
    "reduce",
    "recurrence",
    "ewma",
    "rolling",
    "moving_average",
    "stencil",
    "matmul",
    "median",
    "separable",
    "rank",
    "varied",
    "image",
    "chunks",
]


@pytest.mark.parametrize("op", OPS)
def test_random_calls(op):
    assert_passed_clean(run_tests("smemkit_library_tests", f"Cuda/RandomCalls*/{op}_*"))


def test_random_windows_in_bricks():
    library = str(BUILD / "tests/simulated/bricks")
    pattern = "Cuda/RandomCalls*/dense_window_*"
    result = run_tests("smemkit_library_tests", pattern, LD_LIBRARY_PATH=library)
    assert_passed_clean(result)
    kernels = [launch["kernel"] for launch in result.report["launches"]]
    assert sum("brick_kernel" in kernel for kernel in kernels) > len(kernels) / 2


def test_matmul_paths():
    result = run_tests("smemkit_library_tests", "Cuda/Matmul*-*Graph*:*Huge*")
    assert_passed_clean(result)
    kernels = " ".join(launch["kernel"] for launch in result.report["launches"])
    consumers = set(re.findall(r"hopper_kernel<\S*?(\w+)Consumer", kernels))
    assert consumers >= {"Tf32", "TransposingTf32", "Split", "Double", "Fma"}
    assert set(re.findall(r"wgmma_kernel<(\w+)>", kernels)) == {"__half", "__nv_bfloat16", "float"}


def test_the_rest():
    pattern = "Cuda*-Cuda/RandomCalls*:Cuda/Matmul*:*Huge*"
    assert_passed_clean(run_tests("smemkit_library_tests", pattern))


def test_building_blocks():
    assert_passed_clean(run_tests("smemkit_device_tests", "CudaBuildingBlocks*"))


def launches_of(building_block_test):
    result = run_tests("smemkit_device_tests", f"CudaBuildingBlocks.{building_block_test}")
    assert_passed_clean(result)
    return result.report["launches"]


def test_padded_and_swizzled_tiles_have_no_conflicts():
    assert {conflicts(launch) for launch in launches_of("ConflictFreeLayoutsTranspose")} == {0}


def test_a_narrow_edge_of_doubles_costs_what_a_whole_warp_does():
    # So few lanes are left there that one wavefront could serve them, but doubles take two.
    [launch] = launches_of("NarrowEdgesOfDoublesTranspose")
    assert launch["shared_load"]["wavefronts"] <= 2 * launch["shared_load"]["requests"]


def test_aligned_tiles_move_16_bytes_per_access():
    [launch] = launches_of("AlignedTilesTranspose")
    for access in (launch["global_load"], launch["global_store"]):
        assert access["sectors"] * 32 == access["requests"] * 32 * 16 > 0


def test_a_missing_barrier_fails():
    racy_library = str(BUILD / "tests/simulated/racy")
    result = run_tests(
        "smemkit_device_tests", "*/transpose_small_tiles", LD_LIBRARY_PATH=racy_library
    )
    assert result.code == 1
    assert "race" in result.errors
    with pytest.raises(AssertionError):
        assert_passed_clean(result)
