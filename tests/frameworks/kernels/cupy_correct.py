"""Correct CuPy programs, which pass on a GPU too."""

import cupy as cp
import numpy as np
import pytest
from cupyx import empty_pinned, jit
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore:.*is experimental")

KERNELS = cp.RawModule(
    code=r"""
__constant__ float taps[3];

extern "C" __global__ void axpy(float* y, float factor, const float* x, int size) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x)
    y[i] += factor * x[i];
}

extern "C" __global__ void smooth(const float* in, float* out, int size) {
  extern __shared__ float window[];
  const int first = blockIdx.x * blockDim.x, t = threadIdx.x;
  for (int i = t; i < blockDim.x + 2 && first + i < size + 2; i += blockDim.x)
    window[i] = in[first + i];
  __syncthreads();
  if (first + t < size)
    out[first + t] = taps[0] * window[t] + taps[1] * window[t + 1] + taps[2] * window[t + 2];
}

template <class T, int kSide>
__global__ void transpose(const T* in, T* out, int rows, int columns) {
  __shared__ T tile[kSide][kSide + 1];
  const int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * kSide, top = blockIdx.y * kSide;
  if (top + y < rows && left + x < columns) tile[y][x] = in[(top + y) * columns + left + x];
  __syncthreads();
  if (left + y < columns && top + x < rows) out[(left + y) * rows + top + x] = tile[x][y];
}
""",
    name_expressions=["transpose<float, 16>"],
)

SUM = r"""
extern "C" __global__ void sum(const int* values, int size, int* total) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int part = i < size ? values[i] : 0;
  for (int step = 16; step > 0; step /= 2) part += __shfl_down_sync(~0u, part, step);
  if (threadIdx.x % 32 == 0) atomicAdd(total, part);
}
"""

REVERSE = r"""
#include <cooperative_groups.h>
extern "C" __global__ void reverse(int* values) {
  const auto grid = cooperative_groups::this_grid();
  const int mine = values[grid.thread_rank()];
  grid.sync();
  values[grid.size() - 1 - grid.thread_rank()] = mine;
}
"""


def normal(*shape):
    return np.random.default_rng(3).standard_normal(shape, dtype=np.float32)


def axpy(y, factor, x):
    KERNELS.get_function("axpy")((2,), (64,), (y, np.float32(factor), x, np.int32(y.size)))


@pytest.mark.parametrize("how", [{}, {"options": ("-rdc=true",)}, {"backend": "nvcc"}], ids=str)
def test_raw_kernel(how):
    total = cp.zeros((), cp.int32)
    values = cp.asarray(np.arange(150, dtype=np.int32))
    cp.RawKernel(SUM, "sum", **how)((3,), (64,), (values, np.int32(150), total))
    assert int(total) == 150 * 149 // 2


def test_template():
    matrix, out = normal(20, 35), cp.empty((35, 20), cp.float32)
    transpose = KERNELS.get_function("transpose<float, 16>")
    transpose((3, 2), (16, 16), (cp.asarray(matrix), out, np.int32(20), np.int32(35)))
    assert_array_equal(out.get(), matrix.T)


def test_constant_and_dynamic_shared_memory():
    taps, source, out = np.float32([1, 2, 1]), normal(102), cp.empty(100, cp.float32)
    cp.ndarray(3, cp.float32, KERNELS.get_global("taps")).set(taps)
    arguments = cp.asarray(source), out, np.int32(100)
    KERNELS.get_function("smooth")((2,), (64,), arguments, shared_mem=66 * 4)
    assert_allclose(out.get(), np.convolve(source, taps, "valid"), atol=1e-5)


def test_grid_sync():
    values = cp.asarray(np.arange(128, dtype=np.int32))
    cp.RawKernel(REVERSE, "reverse", enable_cooperative_groups=True)((2,), (64,), (values,))
    assert_array_equal(values.get(), np.arange(128)[::-1])


def test_streams_events_and_callbacks():
    first, second = cp.cuda.Stream(non_blocking=True), cp.cuda.Stream(non_blocking=True)
    host, calls = empty_pinned(200, np.float32), []
    with first:
        x, y = cp.asarray(normal(200)), cp.zeros(200, cp.float32)
        start = first.record()
        axpy(y, 1, x)
        done = first.record(cp.cuda.Event())
    with second:
        second.wait_event(done)
        axpy(y, 2, x)
        y.get(out=host, blocking=False)
        second.launch_host_func(calls.append, "copied")
    second.synchronize()
    assert calls == ["copied"] and start.done and second.done
    assert cp.cuda.get_elapsed_time(done, done) == 0
    assert_allclose(host, 3 * normal(200), atol=1e-5)


def test_graph():
    x, y = cp.asarray(normal(100)), cp.zeros(100, cp.float32)
    with cp.cuda.Stream() as stream:
        axpy(y, 1, x)
        stream.begin_capture()
        axpy(y, 2, x)
        graph = stream.end_capture()
        graph.launch()
        graph.launch()
        assert_allclose(y.get(), 5 * normal(100), atol=1e-5)


def test_other_allocators():
    managed = cp.cuda.MemoryPool(cp.cuda.malloc_managed)
    with cp.cuda.using_allocator(managed.malloc):
        y = cp.zeros(100, cp.float32)
    with cp.cuda.using_allocator(cp.cuda.MemoryAsyncPool().malloc):
        x = cp.asarray(normal(100))
    axpy(y, 2, x)
    assert cp.cuda.runtime.pointerGetAttributes(y.data.ptr).type == 3  # cudaMemoryTypeManaged
    assert_array_equal(y.get(), 2 * normal(100))


def test_errors_are_cupys():
    with pytest.raises(cp.cuda.memory.OutOfMemoryError):
        cp.empty(1 << 50, cp.uint8)
    with pytest.raises(cp.cuda.runtime.CUDARuntimeError, match="cudaErrorInvalidDevice"):
        cp.cuda.runtime.getDeviceProperties(99)
    properties = cp.cuda.runtime.getDeviceProperties(0)
    assert properties["warpSize"] == cp.cuda.Device().attributes["WarpSize"] == 32
    assert properties["maxThreadsDim"] == (1024, 1024, 64) and properties["name"]


def test_elementwise_kernel():
    difference = cp.ElementwiseKernel(
        "raw T x", "T y", "y = twice(x[i + 1] - x[i])", "difference",
        preamble="template <class T> __device__ T twice(T x) { return x + x; }",
    )  # fmt: skip
    assert_array_equal(difference(cp.asarray(normal(91)), size=90).get(), 2 * np.diff(normal(91)))


def test_reduction_kernel():
    spread = cp.ReductionKernel(
        "T x, T c", "T y", "abs(x - c)", "max(a, b)", "y = a", "0", "spread"
    )
    found = spread(cp.asarray(normal(6, 70)), np.float32(1), axis=1)
    assert_array_equal(found.get(), abs(normal(6, 70) - 1).max(axis=1))


@jit.rawkernel(device=True)
def square(value):
    return value * value


@jit.rawkernel()
def block_squares(values, sums):
    parts = jit.shared_memory(cp.float32, 64)
    t = cp.int32(jit.threadIdx.x)
    parts[t] = square(values[jit.blockIdx.x, t])
    for level in range(6):
        jit.syncthreads()
        if t < 32 >> level:
            parts[t] += parts[t + (32 >> level)]
    if t == 0:
        sums[jit.blockIdx.x] = parts[0]


def test_jit():
    sums = cp.empty(3, cp.float32)
    block_squares[3, 64](cp.asarray(normal(3, 64)), sums)
    assert_allclose(sums.get(), (normal(3, 64) ** 2).sum(axis=1), rtol=1e-5)


def test_fusion():
    @cp.fuse()
    def fused(x, y):
        return (x - y) * (x + y)

    x, y = normal(2, 50)
    assert_allclose(fused(cp.asarray(x), cp.asarray(y)).get(), x * x - y * y, atol=1e-5)


def test_builtin_scans_and_masks():
    host = normal(700)
    x = cp.asarray(host)
    assert_allclose(x.cumsum().get(), host.cumsum(), atol=1e-3)
    assert_array_equal(x[x > 0].get(), host[host > 0])
    assert int(x.argmax()) == host.argmax()


def test_sorting():
    host = normal(4, 30)
    x = cp.asarray(host)
    assert_array_equal(cp.sort(x).get(), np.sort(host))
    assert_array_equal(cp.argsort(x).get(), np.argsort(host))
    assert_array_equal(cp.lexsort(x).get(), np.lexsort(host))


def test_random_numbers():
    cp.random.seed(5)
    uniform = cp.random.rand(2000, dtype=cp.float32).get()
    gaussian = cp.random.randn(2001).get()
    assert 0 <= uniform.min() < uniform.max() < 1 and abs(uniform.mean() - 0.5) < 0.05
    assert abs(gaussian.mean()) < 0.15 and abs(gaussian.std() - 1) < 0.15
    cp.random.seed(5)
    assert_array_equal(cp.random.rand(2000, dtype=cp.float32).get(), uniform)

    generator, out = cp.random.default_rng(1), cp.empty(2000, cp.float32)
    assert set(generator.integers(3, 7, 500).get()) == {3, 4, 5, 6}
    generator.standard_normal(2000, dtype=cp.float32, out=out)
    assert abs(out.get().std() - 1) < 0.15


def test_products_transforms_and_solvers():
    a, b = normal(12, 12), normal(12, 5)
    assert_allclose((cp.asarray(a) @ cp.asarray(b)).get(), a @ b, atol=1e-4)
    assert_allclose(a @ cp.linalg.solve(cp.asarray(a), cp.asarray(b)).get(), b, atol=1e-3)
    assert_array_equal(cp.asfortranarray(cp.asarray(b)).get(), b)
    spectrum = cp.fft.rfft(cp.asarray(a))
    assert spectrum.dtype == np.complex64
    assert_allclose(spectrum.get(), np.fft.rfft(a), atol=1e-4)
