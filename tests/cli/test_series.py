"""rolling, ewma, recurrence and the options of scan and reduce, whole and in pieces."""

import numpy as np
import pandas as pd
import pytest
from numpy import inf, nan
from numpy.testing import assert_allclose
from scipy import signal, special
from tool import assert_same, compute

RNG = np.random.default_rng(11)
FULL = RNG.standard_normal((700, 9))
PANEL = np.where(RNG.random(FULL.shape) < 0.1, nan, FULL)
FRAME = pd.DataFrame(PANEL)


@pytest.fixture(params=[(), ("--memory-limit", "6K")], ids=["whole", "pieces"])
def op(request, device):
    return lambda *arguments: compute(*arguments, "--device", device, *request.param)


def assert_near(actual, expected):
    assert_allclose(actual, np.asarray(expected), rtol=1e-9, atol=1e-11, strict=True)


@pytest.mark.parametrize("name", ["sum", "mean", "var", "std", "min", "max", "count", "median"])
def test_rolling(op, name):
    result = op("rolling", PANEL, "--window", 12, "--op", name, "--axis", 0, "--min-count", 9)
    assert_near(result, getattr(FRAME.rolling(12, 9), name)())


def test_rolling_defaults_and_options(op):
    assert_near(op("rolling", PANEL.T, "--window", 4), FRAME.rolling(4).mean().T)
    result = op("rolling", PANEL.T, "--window", 4, "--op", "var", "--center", "--ddof", 0)
    assert_near(result, FRAME.rolling(4, center=True).var(ddof=0).T)


@pytest.mark.parametrize(("rate", "value"), [("alpha", 0.3), ("span", 200), ("halflife", 7.5)])
def test_ewma(op, rate, value):
    assert_near(op("ewma", PANEL.T, f"--{rate}", value), FRAME.ewm(**{rate: value}).mean().T)
    result = op("ewma", PANEL, f"--{rate}", value, "--axis", 0, "--no-adjust", "--min-count", 5)
    assert_near(result, FRAME.ewm(**{rate: value}, adjust=False, min_periods=5).mean())


def test_recurrence_of_numbers(op):
    expected, _ = signal.lfilter([1], [1, 0.99], FULL.T, zi=np.full((9, 1), -0.99 * -3))
    assert_near(op("recurrence", -0.99, FULL.T, "--initial", -3), expected)


def test_recurrence_of_files(op):
    factors, initial = 1 - np.abs(FULL[:, :1]) / 50, np.arange(9, dtype="i2")
    expected, h = np.empty_like(FULL), initial
    for step in reversed(range(len(FULL))):
        expected[step] = h = factors[step] * h + FULL[step]
    result = op("recurrence", factors, FULL, "--axis", 0, "--initial", initial, "--reverse")
    assert_near(result, expected)


def test_scan(op):
    result = op("scan", PANEL, "--axis", 0, "--reverse", "--skip-nan")
    assert_near(result, np.nancumsum(PANEL[::-1], 0)[::-1])
    assert_near(op("scan", FULL.T, "--op", "logsumexp"), np.logaddexp.accumulate(FULL).T)
    wrapped = op("scan", np.ones(9000, "u1"), "--result-dtype", "uint8")
    assert_same(wrapped, np.arange(1, 9001).astype("u1"))


def test_reduce(op):
    result = op("reduce", PANEL, "--op", "std", "--axis", 0, "--ddof", 1, "--skip-nan")
    assert_near(result, FRAME.std())
    assert_near(op("reduce", FULL, "--op", "var"), FULL.var())
    assert_near(op("reduce", FULL, "--op", "logsumexp"), special.logsumexp(FULL))
    assert_same(op("reduce", PANEL, "--op", "argmin"), np.asarray(PANEL.argmin()))
    result = op("reduce", PANEL, "--op", "argmax", "--skip-nan", "--result-dtype", "int32")
    assert_same(result, np.asarray(np.nanargmax(PANEL), "i4"))


def test_inputs_that_other_tools_get_wrong(op):
    assert op("reduce", np.repeat([2, 0.5], 2048), "--op", "prod") == 1
    assert not op("recurrence", 2, np.zeros(5000)).any()
    deviations = op("rolling", np.tile([1e9, 1, 2, 3, 5, 5, 5], 99), "--window", 3, "--op", "std")
    assert_near(deviations[3::7], np.ones(99))
    assert not deviations[6::7].any()
    level = (1e4 + FULL).astype("f4")
    assert_allclose(op("reduce", level, "--op", "var"), level.var(dtype="f8"), rtol=1e-5)
    means = op("rolling", np.array([1, nan, 3, nan, nan, 6]), "--window", 3, "--min-count", 2)
    assert_same(means, np.array([nan, nan, 2, nan, nan, nan]))
    assert op("reduce", np.arange(9000) % 4000, "--op", "argmax") == 3999
    scanned = op("scan", np.repeat([-inf, 1000], [2000, 2]), "--op", "logsumexp")
    assert_near(scanned[-3:], [-inf, 1000, 1000 + np.log(2)])
