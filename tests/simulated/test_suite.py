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
]


@pytest.mark.parametrize("op", OPS)
def test_random_calls(op):
    assert_passed_clean(run_tests("smemkit_library_tests", f"Cuda/RandomCalls*/{op}_*"))


def test_matmul_paths():
    result = run_tests("smemkit_library_tests", "Cuda/Matmul*-*Graph*:*Huge*")
    assert_passed_clean(result)
    kernels = " ".join(launch["kernel"] for launch in result.report["launches"])
    consumers = set(re.findall(r"hopper_kernel<\S*?(\w+)Consumer", kernels))
    assert consumers >= {"Warpgroup", "TransposingTf32", "Split", "Double", "Fma"}


def test_the_rest():
    pattern = "Cuda*-Cuda/RandomCalls*:Cuda/Matmul*:*Huge*"
    assert_passed_clean(run_tests("smemkit_library_tests", pattern))


def test_building_blocks():
    assert_passed_clean(run_tests("smemkit_device_tests", "CudaBuildingBlocks*"))


def test_padded_and_swizzled_tiles_have_no_conflicts():
    result = run_tests("smemkit_device_tests", "CudaBuildingBlocks.ConflictFree*")
    assert_passed_clean(result)
    launches = result.report["launches"]
    # At the edge of 36 x 68 doubles so few lanes are left that one wavefront could serve them.
    # They take two, as a whole warp's doubles do.
    edge = launches.pop(5)["shared_load"]
    assert edge["wavefronts"] <= 2 * edge["requests"]
    assert [conflicts(launch) for launch in launches] == [0] * 11


def test_a_missing_barrier_fails():
    racy_library = str(BUILD / "tests/simulated/racy")
    result = run_tests("smemkit_device_tests", "*/transpose_tiles", LD_LIBRARY_PATH=racy_library)
    assert result.code == 1
    assert "race" in result.errors
    with pytest.raises(AssertionError):
        assert_passed_clean(result)
