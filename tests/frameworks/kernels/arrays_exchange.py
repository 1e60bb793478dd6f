"""Arrays pass between PyTorch, CuPy and numba-cuda without a copy."""

import cupy as cp
import pytest
import torch
from numba import cuda

pytestmark = pytest.mark.filterwarnings("ignore:.*Grid size")


@cuda.jit
def increment(values):
    values[cuda.grid(1)] += 1


def test_round_trip():
    tensor = torch.arange(32.0, device="cuda")
    array = cp.from_dlpack(tensor)
    array *= 2
    increment[1, 32](array)
    increment[1, 32](tensor)
    assert cp.asarray(tensor).data.ptr == tensor.data_ptr()
    assert torch.from_dlpack(array).tolist() == [2 * i + 2 for i in range(32)]


def test_shared_stream():
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream), cp.cuda.Stream.from_external(stream):
        array = cp.zeros(32, cp.float32)
        tensor = torch.as_tensor(array, device="cuda")
        tensor += 3
        array *= 2
        assert tensor.sum().item() == 192
