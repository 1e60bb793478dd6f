"""What is particular to recurrence, ewma and rolling in Python, and the example that uses them."""

import re
import runpy
from pathlib import Path
from typing import get_args, get_type_hints

import numpy as np
import pandas as pd
import pytest
import smemkit
from numpy.testing import assert_allclose, assert_array_equal

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/volatility.py"


@pytest.mark.parametrize("number", [2, 2.0, np.float64(2), np.int8(2), np.array(2.0)], ids=repr)
def test_a_number_has_no_say_in_the_type(library, number):
    result = smemkit.recurrence(number, library.wrap(np.float32([1, 1])), initial=number)
    assert_array_equal(library.unwrap(result), np.float32([5, 11]), strict=True)


def test_an_array_of_the_library_with_no_axes(library):
    two = library.wrap(np.array(2, "f4"))
    result = smemkit.recurrence(two, library.wrap(np.float32([1, 1])), initial=two)
    assert_array_equal(library.unwrap(result), np.float32([5, 11]), strict=True)


@pytest.mark.parametrize("options", [{}, {"memory_limit": "2K"}])
def test_recurrence_and_ewma_work_in_place(options):
    rng = np.random.default_rng(0)
    a, b = rng.random((2, 3, 500))
    expected = smemkit.recurrence(a, b, reverse=True)
    for name in "ab":
        arrays = {"a": a.copy(), "b": b.copy()}
        smemkit.recurrence(**arrays, reverse=True, out=arrays[name], **options)
        assert_allclose(arrays[name], expected)
    expected = smemkit.ewma(a, span=9)
    assert_allclose(smemkit.ewma(a, span=9, out=a, **options), expected)


def test_b_may_broadcast_against_a():
    da = pytest.importorskip("dask.array")
    a, b, initial = np.full((2, 300), -1.0), np.float32([[1], [2]]), np.int8([3, 4])
    expected = np.tile([[-2, 3], [-2, 4]], 150)
    assert_array_equal(smemkit.recurrence(a, b, initial=initial, memory_limit=999), expected)
    lazy = smemkit.recurrence(da.from_array(a, (1, 77)), b, initial=initial)
    assert_array_equal(lazy.compute(scheduler="synchronous"), expected)


@pytest.mark.parametrize("chunk", [7, 300_001])
def test_a_chunks_total_keeps_the_product_of_its_factors(chunk):
    zeros = pytest.importorskip("dask.array").zeros(3 * chunk, chunks=chunk)
    signs = smemkit.recurrence(-1, zeros, initial=1).compute(scheduler="synchronous")
    assert_array_equal(signs, np.resize([-1, 1], signs.size))


def test_dtype_may_be_the_librarys_own(library):
    wide = library.wrap(np.ones(1, "f8")).dtype
    result = smemkit.scan(library.wrap(np.ones(3000, "f2")), dtype=wide)
    assert_array_equal(library.unwrap(result), np.arange(1.0, 3001), strict=True)


@pytest.mark.parametrize("window", [50, 2**40])
@pytest.mark.parametrize("center", [False, True])
def test_a_window_longer_than_the_chunks(window, center):
    da = pytest.importorskip("dask.array")
    values = np.random.default_rng(1).random(200)
    chunked = da.from_array(values, ((7, 0, 1, 60, 2, 30, 30, 69, 1),))
    lazy = smemkit.rolling(chunked, window, "sum", min_count=1, center=center)
    expected = pd.Series(values).rolling(min(window, 1000), 1, center).sum()
    assert_allclose(lazy.compute(scheduler="synchronous"), expected)


def test_a_window_too_long_for_the_limit_is_refused():
    out = np.zeros(100_000)
    with pytest.raises(ValueError, match="the memory limit is 4096 bytes; expected at least"):
        smemkit.rolling(np.ones(100_000), 5000, out=out, memory_limit="4K")
    assert not out.any()


@pytest.mark.parametrize(
    ("function", "arguments", "name"),
    [
        (smemkit.matmul, [np.eye(2)], "precision"),
        (smemkit.moving_average, [2], "mode"),
        (smemkit.reduce, [], "op"),
        (smemkit.rolling, [2], "op"),
        (smemkit.scan, [], "op"),
    ],
)
def test_the_annotations_list_every_word(function, arguments, name):
    with pytest.raises(ValueError, match="expected one of") as refusal:
        function(np.eye(2), *arguments, **{name: 0})
    words = re.findall(r"'(\w+)'", str(refusal.value))
    hint = get_type_hints(function)[name]
    assert words == list(get_args(get_args(hint)[0] if name == "mode" else hint))


@pytest.mark.skipif(not EXAMPLE.exists(), reason="the tests were copied without the examples")
def test_the_example_agrees_with_pandas(capsys):
    example = runpy.run_path(str(EXAMPLE))
    prices = example["simulated_prices"](days=400, assets=30)
    frame = pd.DataFrame(prices.astype("f8"))
    assert frame.isna().any(axis=None)
    volatility = np.log(frame).diff().rolling(20, 15).std() * np.sqrt(252)
    assert_allclose(example["volatility"](prices), volatility, rtol=1e-3)
    assert_allclose(example["drawdown"](prices), 1 - frame / frame.cummax(), atol=1e-6)
    example["main"]()
    assert len(capsys.readouterr().out.splitlines()) == 6
