"""Faulty CuPy programs. Not for a GPU."""

from pathlib import Path

import cupy as cp
import numpy as np
import pytest
from cupyx import jit

pytestmark = pytest.mark.filterwarnings("ignore:.*is experimental")

FILL = cp.RawModule(
    code=r"""
template <class T, int kValue>
__global__ void __launch_bounds__(64) fill(int unused, T* __restrict__ target) {
  target[blockIdx.x * blockDim.x + threadIdx.x] = kValue;  //# fault: out-of-bounds
}
""",
    name_expressions=["fill<int, 7>"],
)


def test_overrun_that_a_pool_would_hide():
    with cp.cuda.using_allocator(cp.cuda.MemoryPool().malloc):
        target = cp.empty(127, cp.int32)
    FILL.get_function("fill<int, 7>")((2,), (64,), (np.int32(0), target))


FOR_PERCENT = """
extern "C" __global__ void shift(%(type)s* values) {
  const int t = threadIdx.x;
  values[t - %(distance)d] = 0;  //# fault: out-of-bounds
}
"""
FOR_FORMAT = """
extern "C" __global__ void shift({type}* values) {{
  const int t = threadIdx.x;
  values[t + {distance}] = 0;  //# fault: out-of-bounds
}}
"""


def test_sources_with_fields():
    fields = {"type": "double", "distance": 1}
    for source in (FOR_PERCENT % fields, FOR_FORMAT.format(**fields)):
        cp.RawKernel(source, "shift")((1,), (8,), (cp.zeros(8),))


def test_source_from_a_file():
    source = Path(__file__).with_name("clear.cu").read_text()
    cp.RawKernel(source, "clear")((1,), (32,), (cp.zeros(64, cp.int32),))


def test_elementwise_kernel_reads_past_the_end():
    operation = """
        T here = samples[i];
        rise = samples[i + 1] - here;  //# fault: out-of-bounds
    """
    cp.ElementwiseKernel("raw T samples", "T rise", operation, "rises")(cp.zeros(40), size=40)


def test_reduction_kernel_gathers_past_the_end():
    gather = "table[key]"  # fault: out-of-bounds
    total = cp.ReductionKernel(
        "int64 key, raw T table", "T y", gather, "a + b", "y = a", "0", "look"
    )
    total(cp.asarray(np.arange(9)), cp.zeros(8))


@jit.rawkernel()
def mirror(values):
    tile = jit.shared_memory(cp.float64, 64)
    t = cp.int32(jit.threadIdx.x)
    tile[t] = values[t]  # fault: race
    if values.size > 0:
        values[t] = tile[63 - t]  # fault: race


def test_jit_without_a_barrier():
    mirror[1, 64](cp.zeros(64))


def test_sum_of_an_empty_array():
    float(cp.empty(8).sum())  # fault: uninitialized


def test_transform_of_an_empty_array():
    cp.fft.fft(cp.empty(8) * 2).get()  # fault: uninitialized


def test_streams_without_an_event():
    values = cp.zeros(8)
    with cp.cuda.Stream():
        values += cp.zeros(8)  # fault: race
    with cp.cuda.Stream():
        values.sort()  # fault: race
    cp.cuda.Device().synchronize()


def test_upload_in_another_stream():
    with cp.cuda.Stream():
        values = cp.asarray(np.ones(8))  # fault: race
    with cp.cuda.Stream():
        # CuPy would now find the first copy done, and free its pinned buffer.
        cp.asarray(np.ones(8))
        cp.asarray(np.ones(8))
        values += values  # fault: race
    cp.cuda.Device().synchronize()
