"""Correct numba-cuda kernels, which pass on a GPU too."""

import math

import numpy as np
import pytest
from cuda.core import Program, ProgramOptions
from numba import complex64, cuda, float32, float64, guvectorize, int32, vectorize
from numba.cuda.random import create_xoroshiro128p_states, xoroshiro128p_uniform_float32
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore:.*(Grid size|Host array used)")

BLOCK = 64
TAPS = np.array([1, 4, 6, 4, 1], np.float32) / 16


def normal(*shape):
    return np.random.default_rng(3).standard_normal(shape, dtype=np.float32)


@cuda.jit(cache=True)
def axpy(y, factor, x):
    for i in range(cuda.grid(1), y.size, cuda.gridsize(1)):
        y[i] += factor * x[i]


def test_host_arrays_and_forall():
    x, y = normal(300), np.ones(300, np.float32)
    axpy[2, BLOCK](y, float32(2), x)
    axpy.forall(y.size)(y, float32(1), x)
    assert_allclose(y, 1 + 3 * x, atol=1e-5)


def test_streams_events_and_pinned_arrays():
    host = cuda.pinned_array(200, np.float32)
    host[:] = normal(200)
    first, second, done = cuda.stream(), cuda.stream(), cuda.event()
    x = cuda.to_device(host, stream=first)
    y = cuda.to_device(host, stream=first)
    axpy[4, BLOCK, first](y, float32(1), x)
    done.record(first)
    done.wait(second)
    axpy[4, BLOCK, second](y, float32(1), x)
    y.copy_to_host(host, stream=second)
    second.synchronize()
    assert_allclose(host, 3 * normal(200), atol=1e-5)


def test_managed_mapped_and_registered_arrays():
    managed, mapped = cuda.managed_array(100, np.float32), cuda.mapped_array(100, np.float32)
    managed[:], mapped[:] = 1, 2
    own = np.full(100, 4, np.float32)
    with cuda.pinned(own):
        axpy[2, BLOCK](managed, float32(1), cuda.to_device(own))
    axpy[2, BLOCK](managed, float32(3), mapped)
    cuda.synchronize()
    assert_array_equal(managed, 11)


@cuda.jit(device=True)
def warp_sum(value):
    for step in (16, 8, 4, 2, 1):
        value += cuda.shfl_down_sync(0xFFFFFFFF, value, step)
    return value


@cuda.jit
def row_sums(matrix, sums):
    parts = cuda.shared.array(2, float32)
    total = float32(0)
    for column in range(cuda.threadIdx.x, matrix.shape[1], BLOCK):
        total += matrix[cuda.blockIdx.x, column]
    total = warp_sum(total)
    if cuda.laneid == 0:
        parts[cuda.threadIdx.x // 32] = total
    cuda.syncthreads()
    if cuda.threadIdx.x == 0:
        sums[cuda.blockIdx.x] = parts[0] + parts[1]


def test_shuffles_in_a_device_function():
    matrix, sums = normal(5, 150), cuda.device_array(5, np.float32)
    row_sums[5, BLOCK](cuda.to_device(matrix), sums)
    assert_allclose(sums.copy_to_host(), matrix.sum(axis=1), atol=1e-4)


@cuda.jit
def histogram(values, counts):
    bins = cuda.shared.array(32, int32)
    if cuda.threadIdx.x < 32:
        bins[cuda.threadIdx.x] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        cuda.atomic.add(bins, values[i], 1)
    cuda.syncthreads()
    if cuda.threadIdx.x < 32:
        cuda.atomic.add(counts, cuda.threadIdx.x, bins[cuda.threadIdx.x])


def test_atomics():
    values, counts = np.random.default_rng(1).integers(32, size=500), np.zeros(32, np.int32)
    histogram[3, BLOCK](values, counts)
    assert_array_equal(counts, np.bincount(values, minlength=32))


@cuda.jit
def scan(values):
    sums = cuda.shared.array(0, float64)
    t, step = cuda.threadIdx.x, 1
    sums[t] = values[t]
    while step < cuda.blockDim.x:
        cuda.syncthreads()
        earlier = sums[t - step] if t >= step else 0.0
        cuda.syncthreads()
        sums[t] += earlier
        step *= 2
    values[t] = sums[t]


def test_dynamic_shared_memory():
    values = np.arange(90.0)
    scan[1, 90, 0, values.nbytes](values)
    assert_array_equal(values, np.arange(90.0).cumsum())


@cuda.jit
def smooth(source, target):
    taps = cuda.const.array_like(TAPS)
    window = cuda.local.array(5, float32)
    i = cuda.grid(1)
    if i < target.size:
        for k in range(5):
            window[(i + k) % 5] = source[i + k]
        total = float32(0)
        for k in range(5):
            total += taps[k] * window[(i + k) % 5]
        target[i] = total


def test_constant_and_local_arrays():
    source, target = normal(104), cuda.device_array(100, np.float32)
    smooth[2, BLOCK](cuda.to_device(source), target)
    assert_allclose(target.copy_to_host(), np.convolve(source, TAPS, "valid"), atol=1e-5)


@cuda.jit
def reverse_rows(rows):
    grid, column = cuda.cg.this_grid(), cuda.grid(1)
    for row in range(1, rows.shape[0]):
        rows[row, column] = rows[row - 1, rows.shape[1] - 1 - column] + 1
        grid.sync()


def test_grid_sync():
    rows = np.zeros((5, 3 * BLOCK), np.int32)
    rows[0] = np.arange(3 * BLOCK)
    reverse_rows[3, BLOCK](rows)
    assert_array_equal(rows[3], rows[0, ::-1] + 3)
    assert_array_equal(rows[4], rows[0] + 4)


@cuda.jit(device=True, debug=True, opt=False)
def half_of(value):
    return value >> 1


@cuda.jit(debug=True, opt=False)
def halve(values):
    if values[cuda.threadIdx.x] <= 0:
        raise ValueError("not positive")
    values[cuda.threadIdx.x] = half_of(values[cuda.threadIdx.x])


def test_debug_kernels_raise():
    values = np.arange(1, 9)
    halve[1, 8](values)
    assert_array_equal(values, np.arange(1, 9) // 2)
    with pytest.raises(ValueError, match="not positive"):
        halve[1, 8](values)


@cuda.jit
def gate(values, gated):
    i = cuda.grid(1)
    if i < values.size:
        gated[i] = values[i] * values[i] + cuda.fp16.hexp(values[i])


def test_float16():
    values = normal(70).astype(np.float16)
    gated = np.zeros_like(values)
    gate[2, BLOCK](values, gated)
    assert_allclose(gated, values * values + np.exp(values), rtol=4e-3)


CUBE = 'extern "C" __device__ int cube(float* out, float x) { *out = x * x * x; return 0; }'
cube = cuda.declare_device("cube", "float32(float32)", link=cuda.CUSource(CUBE))


@cuda.jit
def rotate_cubes(points, turn, results):
    i = cuda.threadIdx.x
    results[i] = complex64(cube(points[i].x) + 1j * points[i].y) * turn


def test_linked_source_records_and_complex_numbers():
    points = np.zeros(16, np.dtype([("x", "f4"), ("y", "f4")], align=True))
    points["x"], points["y"] = normal(2, 16)
    results = np.zeros(16, np.complex64)
    rotate_cubes[1, 16](points, np.complex64(1j), results)
    assert_allclose(results, (points["x"] ** 3 + 1j * points["y"]) * 1j, rtol=1e-5)


def test_linked_lto_ir():
    arch = "sm_{}{}".format(*cuda.get_current_device().compute_capability)
    options = ProgramOptions(arch=arch, link_time_optimization=True, relocatable_device_code=True)
    compiled = cuda.LTOIR(Program(CUBE, "c++", options).compile("ltoir").code)
    linked = cuda.declare_device("cube", "float32(float32)", link=compiled)

    @cuda.jit
    def cubes(values):
        values[cuda.threadIdx.x] = linked(values[cuda.threadIdx.x])

    values = np.float32([1, 2, 3])
    cubes[1, 3](values)
    assert_array_equal(values, [1, 8, 27])


@cuda.jit
def draw(states, draws):
    for k in range(draws.shape[0]):
        draws[k, cuda.grid(1)] = xoroshiro128p_uniform_float32(states, cuda.grid(1))


def test_random_numbers():
    draws = np.zeros((32, 32), np.float32)
    draw[1, 32](create_xoroshiro128p_states(32, seed=1), draws)
    assert abs(draws.mean() - 0.5) < 0.05 and np.unique(draws).size > 1000


def test_vectorize():
    @vectorize(["float32(float32, float32)"], target="cuda")
    def hypotenuse(a, b):
        return math.sqrt(a * a + b * b)

    a, b = normal(2, 150)
    assert_allclose(hypotenuse(a, b), np.hypot(a, b), rtol=1e-5)


def test_guvectorize():
    @guvectorize(["void(float32[:], float32[:])"], "(n)->()", target="cuda")
    def largest(row, result):
        result[0] = row[0]
        for value in row:
            result[0] = max(result[0], value)

    assert_array_equal(largest(normal(9, 20)), normal(9, 20).max(axis=1))


def test_reduce():
    assert cuda.reduce(lambda a, b: a + b)(np.arange(333.0)) == 333 * 332 / 2
