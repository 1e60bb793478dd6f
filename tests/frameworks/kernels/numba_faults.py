"""Faulty numba-cuda programs. Not for a GPU."""

import numpy as np
import pytest
from numba import cuda, float32, guvectorize, int32

pytestmark = pytest.mark.filterwarnings("ignore:.*(Grid size|Host array used)")


@cuda.jit
def mirror(values):
    tile = cuda.shared.array(64, int32)
    tile[cuda.threadIdx.x] = values[cuda.threadIdx.x]  # fault: race
    values[cuda.threadIdx.x] = tile[63 - cuda.threadIdx.x]  # fault: race


def test_missing_barrier():
    mirror[1, 64](np.arange(64, dtype=np.int32))


@cuda.jit(device=True)
def put(array, index, value):
    array[index] = value  # fault: out-of-bounds


@cuda.jit
def fill(scale, pair, target):
    put(target, cuda.grid(1), scale * pair[1][0, 0])  # fault: out-of-bounds


def test_missing_guard_in_a_device_function():
    pair = np.ones((1, 1)), np.ones((1, 1))
    fill[2, 32](2j.imag, pair, cuda.device_array(63))


@cuda.jit
def shift(values):
    window = cuda.shared.array(0, float32)[1:]
    window[cuda.threadIdx.x] = values[cuda.threadIdx.x]  # fault: out-of-bounds
    cuda.syncthreads()
    values[cuda.threadIdx.x] = window[0]


def test_too_little_dynamic_shared_memory():
    shift[1, 32, 0, 128](np.ones(32, np.float32))


WEIGHTS = np.arange(31.0)


@cuda.jit
def weigh(values):
    weights = cuda.const.array_like(WEIGHTS)
    values[cuda.threadIdx.x] *= weights[cuda.threadIdx.x]  # fault: out-of-bounds


def test_constant_array_too_short():
    weigh[1, 32](np.ones(32))


@cuda.jit
def accumulate(values, total):
    cuda.atomic.add(total, 0, values[cuda.threadIdx.x])


def test_sum_never_cleared():
    total = cuda.device_array(1)
    accumulate[1, 32](np.ones(32), total)
    total.copy_to_host()  # fault: uninitialized


def test_streams_without_an_event():
    first, second, total = cuda.stream(), cuda.stream(), cuda.to_device(np.zeros(1))
    values = cuda.to_device(np.ones(32))
    accumulate[1, 32, first](values, total)  # fault: race
    total.copy_to_host(stream=second)  # fault: race
    cuda.synchronize()


def test_freed_arrays_are_no_wait():
    cuda.current_context().memory_manager.deallocations.clear()  # of earlier tests
    first, second, total = cuda.stream(), cuda.stream(), cuda.to_device(np.zeros(1))
    values = cuda.to_device(np.ones(32))
    accumulate[1, 32, first](values, total)  # fault: race
    for _ in range(12):  # Numba frees them once it has more than ten.
        cuda.device_array(1)
    total.copy_to_host(stream=second)  # fault: race
    cuda.synchronize()


def test_managed_array_read_too_early():
    values, total = cuda.to_device(np.ones(32)), cuda.managed_array(1)
    total[0] = 0
    accumulate[1, 32](values, total)
    print(total[0])  # fault: race
    cuda.synchronize()


def test_block_too_large():
    with pytest.raises(Exception, match="INVALID_VALUE"):
        accumulate[1, 2048](np.ones(32), np.zeros(1))  # fault: invalid-launch


@cuda.jit
def sync_some(values):
    if cuda.threadIdx.x < 40:
        cuda.syncthreads()  # fault: barrier-divergence
    values[cuda.threadIdx.x] = 1
    cuda.syncthreads()


def test_barrier_in_a_branch():
    sync_some[1, 64](np.zeros(64))


@cuda.jit
def reverse(values):
    i = cuda.grid(1)
    mine = values[i]  # fault: race
    cuda.syncthreads()
    values[values.size - 1 - i] = mine  # fault: race
    cuda.cg.this_grid().sync()


def test_block_barrier_for_a_grid_barrier():
    reverse[2, 32](np.arange(64))


def test_guvectorize_runs_over():
    @guvectorize(["void(float32[:], float32[:])"], "(n)->(n)", target="cuda")
    def steps(row, rises):
        for i in range(row.size):
            rises[i] = row[i + 1] - row[i]  # fault: out-of-bounds

    steps(np.ones((3, 5), np.float32))
