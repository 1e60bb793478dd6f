"""On a GPU, work goes on the library's current stream, from its allocator, and into its graphs."""

import time

import numpy as np
import pytest
import smemkit
from libraries import import_cupy, import_torch, jax_on

SIZE = 1 << 20
# Holds a stream until the host says so, or for some seconds.
GATE = """extern "C" __global__ void gate(volatile int* is_open) {
  for (long long start = clock64(); !*is_open && clock64() - start < 20000000000;) {}
}"""


def every_op(x):
    """Takes a square of side n, full of v, to 2 n v^2. Most steps need scratch memory."""
    x = smemkit.moving_average(smemkit.stencil(x, [[0.5], [0.5]], steps=20), (2, 2))
    x = smemkit.matmul(smemkit.transpose(x), smemkit.add(x, x))
    return smemkit.reduce(smemkit.scan(x, op="max"), op="mean")


def test_torch_stream_is_followed():
    torch = import_torch()
    x = torch.zeros(SIZE, device="cuda")
    smemkit.reduce(x)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        x.fill_(1)
        assert smemkit.reduce(x).item() == SIZE


def test_torch_input_outlives_its_last_reference():
    torch = import_torch()
    x = torch.ones(SIZE, device="cuda")
    smemkit.reduce(x)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        total = smemkit.reduce(x)
    del x
    others = [torch.zeros(SIZE, device="cuda") for _ in range(8)]
    torch.cuda.synchronize()
    assert (total.item(), len(others)) == (SIZE, 8)


def test_torch_allocates_the_result():
    torch = import_torch()
    x = torch.ones(SIZE, device="cuda")
    before = torch.cuda.memory_allocated()
    result = smemkit.scan(x)
    assert torch.cuda.memory_allocated() - before == result.nbytes


def test_torch_graph():
    torch = import_torch()
    x = torch.ones(256, 256, device="cuda")
    every_op(x)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        result = every_op(x)
    for value in (1, 3):
        x.fill_(value)
        graph.replay()
        assert result.item() == 2 * 256 * value**2


def test_cupy_stream_is_followed_and_its_input_kept_until_done():
    cupy = import_cupy()
    import cupyx

    pool, is_open = cupy.get_default_memory_pool(), cupyx.zeros_pinned(1, np.int32)
    x = cupy.zeros(SIZE, "f4")
    x.fill(2)
    smemkit.reduce(x).get()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        cupy.RawKernel(GATE, "gate")((1,), (1,), (np.uint64(is_open.ctypes.data),))
        x.fill(1)
        total = smemkit.reduce(x)
    assert not stream.done
    held = pool.used_bytes()
    del x
    assert pool.used_bytes() > held - 4 * SIZE
    is_open[0] = 1
    stream.synchronize()
    assert total.item() == SIZE
    deadline = time.monotonic() + 60
    while pool.used_bytes() > held - 4 * SIZE:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_cupy_loop_does_not_hold_every_array():
    cupy = import_cupy()
    pool = cupy.get_default_memory_pool()
    x = cupy.ones(1 << 27, "f4")
    for _ in range(200):
        x = smemkit.scan(x, op="max")
        assert pool.used_bytes() < 8 * x.nbytes


def test_cupy_graph():
    cupy = import_cupy()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x = cupy.ones((256, 256), "f4")
        every_op(x)
        stream.begin_capture()
        result = every_op(x)
        graph = stream.end_capture()
        for value in (1, 3):
            x.fill(value)
            graph.launch(stream)
            assert result.item() == 2 * 256 * value**2


def test_jax_waits_for_the_result_and_we_for_its_input():
    library = jax_on("cuda")
    ones = library.wrap(np.ones((4096, 4096), "f4"))
    for value in (1, 2, 3):
        result = smemkit.stencil(ones @ (ones * value), [[0.5], [0.5]], steps=400)
        assert (result + 1).min().item() == 4096 * value + 1


@pytest.mark.parametrize("op", ["moving_average", "scan"])
def test_pinned_arrays_stream_directly(op):
    torch = import_torch()
    x = torch.randint(0, 3, (SIZE,)).float().pin_memory()
    out = torch.empty_like(x).pin_memory()
    arguments = (x, 4) if op == "moving_average" else (x,)
    getattr(smemkit, op)(*arguments, out=out, device="cuda", memory_limit=x.nbytes // 10)
    assert out.equal(getattr(smemkit, op)(*arguments))
    smemkit.release_memory()
