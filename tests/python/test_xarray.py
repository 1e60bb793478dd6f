"""DataArrays go in, and come back with their labels."""

import re

import dask
import numpy as np
import pytest
import smemkit
import xarray as xr
from cases import OPS, random_cases
from libraries import import_cupy
from numpy.testing import assert_array_equal
from smemkit import add, matmul, recurrence, reduce, scan, stencil, transpose
from xarray.testing import assert_identical

COORDINATES = {"time": [5, 6, 7], "x": [*"abc"], "area": (("y", "x"), np.eye(3)), "run": 1}
# A cube, so that no mistake of axes shows in the shapes.
VALUES = np.arange(27.0).reshape(3, 3, 3) ** 2 % 11
CUBE = xr.DataArray(VALUES, COORDINATES, ("time", "y", "x"), "rain", {"units": "mm"})
START, LINE = CUBE.isel(time=0), CUBE.isel(y=0, x=1, drop=True)


@pytest.mark.parametrize("op", sorted(set(OPS) - {"add", "matmul", "recurrence"}))
def test_random_calls(op):
    for case in random_cases(op, 10, 200):
        a = case.inputs["a"]
        dims = ("p", "q", "r")[: a.ndim]
        for key in {"axis", "axes"} & {k for k, x in case.options.items() if x is not None}:
            case.options[key] = np.array(dims)[np.array(case.options[key])].tolist()
        result = case.run(lambda x: xr.DataArray(x, dims=dims) if x is a else x)  # noqa: B023
        case.check(result.data)


def test_labels_stay():
    assert_identical(scan(CUBE, "time"), CUBE.copy(data=VALUES.cumsum(0)))
    assert_identical(scan(CUBE), CUBE.copy(data=VALUES.cumsum(-1)))
    expected = CUBE.copy(data=smemkit.moving_average(VALUES, (2, 3), (2, 0)))
    assert_identical(smemkit.moving_average(CUBE, (2, 3), ("x", "time")), expected)
    stacked = CUBE.stack(cell=("y", "x"))
    assert_identical(scan(stacked, "time"), stacked.copy(data=stacked.data.cumsum(0)))
    assert_identical(CUBE.to_dataset().map(scan, axis="y")["rain"], scan(CUBE, "y"))


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("axis", [None, "time", "y", ("x", "time")])
def test_reduce(axis, keepdims):
    expected = CUBE.reduce(np.max, axis, keepdims=keepdims, keep_attrs=True)
    assert_identical(reduce(CUBE, axis, keepdims, "max"), expected)


def test_an_index_is_a_position():
    assert_identical(reduce(CUBE, "time", op="argmin"), CUBE.argmin("time", keep_attrs=True))


def test_transpose():
    assert_identical(transpose(CUBE), CUBE.T)
    assert_identical(transpose(CUBE, ("x", 0, "y")), CUBE.transpose("x", "time", "y"))
    assert_identical(transpose(CUBE[0, 0, 0], ()), CUBE[0, 0, 0])


def test_add_broadcasts_by_name():
    for a, b in [(CUBE, CUBE.T), (CUBE, LINE), (LINE, START), (START, CUBE), (START, CUBE[1])]:
        assert_identical(add(a, b), (a + b).assign_attrs(CUBE.attrs))
    assert_identical(add(VALUES[0], CUBE), CUBE.copy(data=VALUES[0] + VALUES))
    result = add(CUBE, CUBE.rename("snow").assign_attrs(units="cm", site="Ore"))
    assert (result.name, result.attrs) == (None, {"site": "Ore"})


def test_matmul():
    other = CUBE.rename(y="z").drop_vars("area")
    expected = xr.dot(CUBE, other, dim="x").transpose("time", "y", "z")
    for b in (other, other.transpose("x", "time", "z")):
        assert matmul(CUBE, b).equals(expected)
    vector = CUBE[0, 0].drop_vars("time")
    assert matmul(CUBE, vector).equals(CUBE @ vector)
    assert matmul(CUBE, vector.data).equals(CUBE @ vector)
    assert matmul(vector, CUBE).equals(CUBE @ vector)
    assert_array_equal(matmul(vector.data, CUBE), vector.data @ VALUES)


def test_recurrence():
    expected = CUBE.copy(data=recurrence(LINE.data[:, None, None], VALUES, 0, initial=VALUES[0]))
    assert_identical(recurrence(LINE, CUBE, "time", initial=START.T), expected)
    expected = LINE.copy(data=LINE.data.cumsum() + LINE.data[1])
    assert_identical(recurrence(xr.DataArray(1), LINE, initial=LINE[1]), expected)
    rates = xr.DataArray([0.0, 1.0], dims="rate")
    assert_array_equal(recurrence(rates, LINE).transpose("rate", "time"), [LINE, scan(LINE)])


def test_source_and_weights_go_by_name():
    weights = xr.DataArray([[1.0, 2.0], [3.0, 5.0]], dims=("x", "time"))
    expected = stencil(VALUES, weights.data, axis=(2, 0), source=LINE.data[:, None, None])
    assert_identical(stencil(CUBE, weights, source=LINE), CUBE.copy(data=expected))
    expected = smemkit.separable_filter(VALUES, [[1, 2], [1, 3]], (0, 2))
    assert_array_equal(smemkit.separable_filter(CUBE, [weights[0], weights[:, 0]]), expected)
    for a, unrelated in ((CUBE, weights.rename(x="i", time="j")), (VALUES, weights)):
        assert_array_equal(stencil(a, unrelated), stencil(VALUES, weights.data))


def test_out():
    out = xr.zeros_like(CUBE).transpose("x", "time", "y")
    memory = out.data
    assert scan(CUBE, "y", out=out) is out and out.data is memory
    assert_identical(out.transpose(*CUBE.dims), scan(CUBE, "y"))
    assert_array_equal(scan(VALUES, out=out), VALUES.cumsum(-1))


def test_a_netcdf_file(tmp_path):
    CUBE.to_netcdf(tmp_path / "rain.nc", engine="scipy")
    with xr.open_dataarray(tmp_path / "rain.nc", engine="scipy", cache=False) as stored:
        assert_array_equal(scan(stored, "time", out=stored), VALUES.cumsum(0))


def test_dask_stays_lazy():
    def calls(a):
        return [scan(a, "time"), reduce(a, "x"), add(a, LINE), transpose(a), stencil(a, [1, 2])]

    for cube in (CUBE, CUBE.rename(None)):
        with dask.config.set(scheduler=lambda *_, **__: pytest.fail("it was computed")):
            results = calls(cube.chunk(2))
        for result, expected in zip(results, calls(cube), strict=True):
            assert result.chunks is not None
            assert_identical(result.compute(scheduler="synchronous"), expected)


def test_cupy_stays_on_the_gpu():
    cupy = import_cupy()
    on_gpu = CUBE.copy(data=cupy.asarray(VALUES))
    result = scan(add(on_gpu, on_gpu.T), "time")
    assert_array_equal(result.data.get(), 2 * VALUES.cumsum(0))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: add(CUBE, CUBE[::-1]), ValueError, "add: a and b are not aligned"),
        (lambda: add(CUBE, CUBE[:, :1]), ValueError, "add: a and b are not aligned"),
        (lambda: add(LINE, VALUES), ValueError, "b has shape (3, 3, 3) and no labels"),
        (lambda: add(LINE, LINE.to_series()), TypeError, "expected one library"),
        (lambda: matmul(CUBE, LINE), ValueError, "expected the last of a's among b's"),
        (lambda: matmul(START, START.T), ValueError, "to have names of their own"),
        (lambda: matmul(CUBE, CUBE[0, 0, ::-1]), ValueError, "a and b are not aligned"),
        (lambda: matmul(CUBE, VALUES), TypeError, "b has no names for its 3 axes"),
        (lambda: matmul(CUBE, [1]), TypeError, "b is a list"),
        (lambda: scan(CUBE.to_dataset(name="x2")), TypeError, "a is a Dataset; pass one of its"),
        (lambda: scan(LINE.to_series().index), TypeError, "Index; pass the result of its `to_"),
        (lambda: recurrence(1, CUBE, "x", initial=START), ValueError, "initial has dimensions"),
        (lambda: recurrence(1, CUBE, 0, initial=START[:, ::-1]), ValueError, "b and initial are"),
        (lambda: stencil(START, [1], source=LINE), ValueError, "source has dimensions ('time',)"),
        (lambda: stencil(CUBE, LINE, axis="x"), ValueError, "weights has dimensions ('time',)"),
        (lambda: scan(CUBE, out=CUBE[::-1].copy()), ValueError, "out and the result are not"),
        (lambda: scan(CUBE, out=CUBE.rename(y="z")), ValueError, "out has dimensions"),
        (lambda: scan(CUBE, out=CUBE.chunk()), TypeError, "out is one of Dask"),
        (lambda: scan(CUBE, "z"), ValueError, "expected an integer or one of 'time', 'y', 'x'"),
        (lambda: reduce(CUBE, ("x", 2)), ValueError, "expected distinct axes"),
        (lambda: transpose(CUBE, ("x", "y")), ValueError, "expected each of"),
        (lambda: scan(CUBE["x"]), TypeError, "scan: a has type <U1"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=re.escape(message)):
        call()


def test_ndimage_gives_a_plain_result():
    assert type(smemkit.ndimage.gaussian_filter(CUBE, 1)) is np.ndarray


def test_ndimage_writes_to_a_labelled_output():
    output = xr.zeros_like(CUBE)
    smemkit.ndimage.uniform_filter(CUBE, output=output)
    assert_array_equal(output, smemkit.ndimage.uniform_filter(CUBE))
    smemkit.ndimage.binary_dilation(CUBE, output=output)
    assert_array_equal(output, smemkit.ndimage.binary_dilation(CUBE))
