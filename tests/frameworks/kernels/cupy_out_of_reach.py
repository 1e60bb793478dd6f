"""What the checker cannot run must not pass."""

import cupy as cp
import pytest
from cuda.bindings import runtime as bindings
from cupy.cuda import runtime, texture


def test_texture():
    channel = texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
    with pytest.raises(runtime.CUDARuntimeError, match="cudaErrorNotSupported"):
        texture.CUDAarray(channel, 8, 8)


def test_plan():
    with pytest.raises(NotImplementedError, match="cuFFT"):
        cp.cuda.cufft.Plan1d(8, cp.cuda.cufft.CUFFT_C2C, 1)


@pytest.mark.filterwarnings("ignore:jitify=True is deprecated")
def test_jitify():
    with pytest.raises(NotImplementedError, match="Jitify"):
        cp.RawKernel('extern "C" __global__ void idle() {}', "idle", jitify=True).compile()


def test_runtime_bindings():  # No launch runs after this.
    assert bindings.cudaMalloc(8)[0] == bindings.cudaError_t.cudaErrorNotSupported
