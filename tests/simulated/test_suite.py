"""The GPU half of the library's suite gives right results on the simulator, and has no errors."""

import pytest
from checker import BUILD
from simulated import assert_passed_clean, conflicts, run_tests

OPS = ["add", "transpose", "scan", "reduce", "moving_average", "stencil", "matmul"]


@pytest.mark.parametrize("op", OPS)
def test_random_calls(op):
    assert_passed_clean(run_tests("smemkit_library_tests", f"Cuda/RandomCalls*/{op}_*"))


def test_matmul_paths():
    assert_passed_clean(run_tests("smemkit_library_tests", "Cuda/Matmul*-*Graph*:*Huge*"))


def test_the_rest():
    pattern = "Cuda*-Cuda/RandomCalls*:Cuda/Matmul*:*Graph*:*Huge*"
    assert_passed_clean(run_tests("smemkit_library_tests", pattern))


def test_building_blocks():
    assert_passed_clean(run_tests("smemkit_device_tests", "CudaBuildingBlocks*"))


def test_padded_and_swizzled_tiles_have_no_conflicts():
    result = run_tests("smemkit_device_tests", "CudaBuildingBlocks.ConflictFree*")
    assert_passed_clean(result)
    assert [conflicts(launch) for launch in result.report["launches"]] == [0] * 12


def test_a_missing_barrier_fails():
    racy_library = str(BUILD / "tests/simulated/racy")
    result = run_tests("smemkit_device_tests", "*/transpose_tiles", LD_LIBRARY_PATH=racy_library)
    assert result.code == 1
    assert "race" in result.errors
    with pytest.raises(AssertionError):
        assert_passed_clean(result)
