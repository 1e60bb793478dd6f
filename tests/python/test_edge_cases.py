"""Inputs that array libraries have got wrong: whole, in pieces and in Dask's chunks."""

import numpy as np
import pandas as pd
import pytest
import smemkit
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal


@pytest.fixture(params=["whole", "pieces", "chunks"])
def run(request, device):
    """Calls an op whose only array is `array`, in place of the `...` among its arguments."""

    def call(op, array, /, *arguments, **options):
        array = np.asarray(array)
        if request.param == "pieces":
            options["memory_limit"] = max(array.nbytes // 4, 1000)
        elif request.param == "chunks":
            cuts = [0, 1, 1, *range(3, array.size, array.size // 11 + 1), array.size]
            array = pytest.importorskip("dask.array").from_array(array, (tuple(np.diff(cuts)),))
        arguments = [array if x is ... else x for x in arguments or [...]]
        result = op(*arguments, device=device, **options)
        return result.compute(scheduler="synchronous") if request.param == "chunks" else result

    return call


def test_no_grouping_of_a_product_overflows(run):
    factors = np.tile([2, 0.5], 1024)
    assert run(smemkit.reduce, factors, op="prod") == 1
    assert_array_equal(run(smemkit.scan, factors, op="prod"), np.tile([2, 1], 1024))
    assert run(smemkit.reduce, np.arange(304.0), op="prod") == 0
    assert not run(smemkit.scan, np.arange(304.0), op="prod").any()
    assert run(smemkit.reduce, np.repeat([2, 0.5], 20_000), op="prod") == 1
    assert run(smemkit.scan, np.repeat([2, 0.5], 20_000), op="prod", reverse=True)[0] == 1


def test_a_zero_state_survives_an_overflowed_factor(run):
    assert not run(smemkit.recurrence, np.zeros(5000), 2, ...).any()


def test_an_outlier_leaves_no_trace_in_a_deviation(run):
    deviations = run(smemkit.rolling, np.tile([1e9, 1, 2, 3, 5, 5, 5], 50), ..., 3, "std")
    assert_allclose(deviations[3::7], 1, rtol=1e-14)
    assert not deviations[6::7].any()


def test_a_large_level_costs_a_variance_no_precision(run):
    values = (1e4 + np.random.default_rng(0).standard_normal(3000)).astype("f4")
    assert_allclose(run(smemkit.reduce, values, op="var"), values.var(dtype="f8"), rtol=1e-5)
    windows = np.lib.stride_tricks.sliding_window_view(values.astype("f8"), 10)
    variances = run(smemkit.rolling, values, ..., 10, "var")
    assert_allclose(variances[9:], windows.var(1, ddof=1), rtol=1e-4)


def test_min_count_counts_values(run):
    means = run(smemkit.rolling, [1, nan, 3, nan, nan, 6], ..., 3, min_count=2)
    assert_array_equal(means, [nan, nan, 2, nan, nan, nan])


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("min_count", [None, 0, 4])
def test_only_the_true_ends_cut_a_window_short(run, center, min_count):
    values = np.where(np.arange(60_000) % 7 < 3, nan, 1.0)
    for window in (6, 1201):
        options = {"min_count": min_count, "center": center}
        expected = pd.Series(values).rolling(window, min_count, center).count()
        assert_array_equal(run(smemkit.rolling, values, ..., window, "count", **options), expected)


def test_an_index_is_the_first(run):
    values = np.zeros(30_000, "f4")
    values[[7_000, 7_001, 29_999]] = 1
    assert run(smemkit.reduce, values, op="argmax") == 7_000
    values[[20_000, 25_000]] = nan
    assert run(smemkit.reduce, values, op="argmin") == 20_000
    assert run(smemkit.reduce, values, op="argmax", skip_nan=True) == 7_000
    assert run(smemkit.reduce, values * nan, op="argmax", skip_nan=True) == -1


def test_logsumexp_from_minus_infinity(run):
    values = np.repeat([-inf, 1000], [502, 2])
    assert_allclose(
        run(smemkit.scan, values, op="logsumexp")[-4:], [-inf, -inf, 1000, 1000 + np.log(2)]
    )
    assert run(smemkit.reduce, values[:500], op="logsumexp") == -inf


@pytest.mark.parametrize("adjust", [False, True])
def test_a_mean_fades_through_a_gap_that_is_longer_than_a_piece(run, adjust):
    values = np.repeat([nan, 3, nan, 5, 7], [600, 2, 1400, 1, 1])
    expected = pd.Series(values).ewm(span=2000, adjust=adjust, min_periods=2).mean()
    assert_allclose(run(smemkit.ewma, values, span=2000, adjust=adjust, min_count=2), expected)


def test_an_infinity_is_a_value(run):
    values = np.repeat([1, inf, 1], [300, 1, 300])
    assert_array_equal(run(smemkit.ewma, values, alpha=0.5), np.repeat([1, inf], [300, 301]))
    highest = run(smemkit.rolling, values, ..., 2, "max", min_count=1)
    assert_array_equal(highest, np.repeat([1, inf, 1], [300, 2, 299]))
