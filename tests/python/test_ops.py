"""The ops on each array library."""

import sys
import threading
import tracemalloc

import numpy as np
import pytest
import smemkit
from cases import OPS, random_cases
from libraries import import_torch
from numpy.testing import assert_array_equal


@pytest.mark.parametrize("op", OPS)
def test_random_calls(library, op):
    for case in random_cases(op, 3 if library.name == "jax" else 25, 500):
        like = library.wrap(next(iter(case.inputs.values())))
        result = case.run(library.wrap)
        assert (type(result), result.device) == (type(like), like.device)
        case.check(library.unwrap(result))


@pytest.mark.parametrize("op", OPS)
def test_out_is_written_in_place_and_returned(library, op):
    (case,) = random_cases(op, 1, 500, seed=1)
    out = library.wrap(np.zeros((*case.expected.shape, 2), case.expected.dtype))
    half = out[..., 1]
    if library.name == "jax":
        with pytest.raises(TypeError, match="out cannot be given"):
            case.run(library.wrap, out=half)
        return
    assert case.run(library.wrap, out=half) is half
    case.check(library.unwrap(out)[..., 1])
    assert not library.unwrap(out)[..., 0].any()


def test_views_need_no_copy(library):
    values = np.arange(60, dtype="f4").reshape(6, 10)
    views = [lambda x: x.T, lambda x: x[1::2, 3:], lambda x: x[:, None, 4], lambda x: x[:0]]
    if library.name != "torch":
        views.append(lambda x: x[::-1, ::-3])
    for view in views:
        result = smemkit.scan(view(library.wrap(values)))
        assert_array_equal(library.unwrap(result), view(values).cumsum(-1))


def test_add_and_scan_work_in_place(library):
    if library.name == "jax":
        pytest.skip("JAX arrays are immutable")
    x = library.wrap(np.ones((3, 3), "f4"))
    smemkit.scan(smemkit.add(x, x, out=x), out=x)
    assert_array_equal(library.unwrap(x), [[2, 4, 6]] * 3)
    with pytest.raises(ValueError, match="out overlaps b"):
        smemkit.add(x, x.T, out=x)


def test_weights_may_be_of_the_library(library):
    result = smemkit.stencil(library.wrap(np.float32([0, 1, 0])), library.wrap(np.arange(3)))
    assert_array_equal(library.unwrap(result), [2, 1, 0])


def test_bfloat16(library):
    if library.name == "torch":
        x = library.wrap(np.ones(512, "f4")).bfloat16()
        result = smemkit.scan(x)
        assert (result.dtype, result[-1].item()) == (x.dtype, 512)
    elif library.name != "cupy":
        bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
        result = library.unwrap(smemkit.scan(library.wrap(np.ones(512, bfloat16))))
        assert (result.dtype, result[-1]) == (bfloat16, 512)


def test_inputs_may_be_read_only_broadcast_or_scalars():
    ones = np.broadcast_to(np.float32(1), (2, 3))
    assert_array_equal(smemkit.add(ones, np.float32(2)), np.full((2, 3), 3, "f4"), strict=True)
    assert smemkit.transpose(np.array(7), ()) == 7


def test_calls_hold_no_references(library):
    if library.name == "jax" or str(library.wrap(np.ones(1)).device) != "cpu":
        pytest.skip("such arrays are held until the work is done")
    x = library.wrap(np.ones(4))
    before = sys.getrefcount(x)
    smemkit.scan(x, out=x)
    with pytest.raises(ValueError):
        smemkit.scan(x, axis=1)
    assert sys.getrefcount(x) == before


@pytest.mark.parametrize("options", [{}, {"memory_limit": "4K"}])
def test_any_byte_but_zero_is_true(options):
    odd = np.tile(np.uint8([255, 2, 0, 1]), 2000).view(bool)
    plain = np.tile([True, True, False, True], 2000)
    assert smemkit.reduce(odd, **options) == 6000
    assert smemkit.reduce(odd, op="mean", **options) == 0.75
    assert smemkit.reduce(odd[:2], op="prod", **options) == 1
    assert smemkit.reduce(odd[0, ...], **options) == 1
    assert smemkit.reduce(np.broadcast_to(odd[::-2], (3, 4000)), **options) == 12000
    assert_array_equal(smemkit.scan(odd, **options), plain.cumsum())
    assert_array_equal(smemkit.add(plain, odd, **options).view("u1"), plain)
    assert_array_equal(smemkit.moving_average(odd, 4, mode="wrap", **options), 0.75)
    assert_array_equal(smemkit.stencil(odd, odd[:1], **options), plain)
    assert odd.view("u1")[0] == 255


@pytest.mark.parametrize("byte", [1, 255])
def test_bools_are_not_copied_into_memory_past_a_limit(byte, tmp_path):
    np.save(tmp_path / "x.npy", np.full(2_000_000, byte, "u1").view(bool))
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    for array, options in [(mapped, {}), (np.array(mapped), {"memory_limit": "100K"})]:
        tracemalloc.start()
        try:
            assert smemkit.reduce(array, **options) == array.size
            assert tracemalloc.get_traced_memory()[1] < array.size / 4
        finally:
            tracemalloc.stop()


@pytest.mark.parametrize("truth", [1, np.True_, np.int8(1)])
def test_other_spellings_of_true(truth):
    assert smemkit.reduce(np.ones(2), keepdims=truth).tolist() == [2]
    assert smemkit.scan(np.ones(2), exclusive=truth).tolist() == [0, 1]


def test_the_gil_is_released():
    x, go, seen = np.ones(1 << 20), threading.Event(), []
    thread = threading.Thread(target=lambda: seen.append(go.wait()))
    thread.start()
    out, interval = np.empty_like(x), sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Now the other thread runs only if the op lets it.
    try:
        go.set()
        assert any(smemkit.scan(x, out=out) is out and seen for _ in range(5000))
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_jax_narrows_results_outside_its_64_bit_mode():
    jax = pytest.importorskip("jax")
    with (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64(False):
        result = smemkit.scan(jax.numpy.arange(4))
        assert (result.dtype, result.tolist()) == (np.int32, [0, 1, 3, 6])


def test_torch_notices_that_out_changed():
    torch = import_torch("cpu")
    x, weight = torch.ones(3), torch.ones(3, requires_grad=True)
    loss = (x * weight).sum()
    smemkit.scan(x, out=x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        y = torch.ones(3)
        assert smemkit.scan(y, out=y).tolist() == [1, 2, 3]


def test_torch_without_the_c_exchange(device, monkeypatch):
    torch = import_torch(device)
    x = torch.ones(3, device=device)
    monkeypatch.setattr(smemkit._libraries.find_library(x), "_exchange_table", None)
    assert smemkit.scan(x).tolist() == [1, 2, 3]
