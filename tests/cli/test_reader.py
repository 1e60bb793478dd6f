"""Every way that a valid .npy file is written and delivered gives the same array."""

import os
from pathlib import Path

import numpy as np
import pytest
from tool import (
    COPY,
    DTYPES,
    assert_same,
    compute,
    in_order,
    npy_bytes,
    random_array,
    run,
    start,
    with_header,
)


@pytest.mark.parametrize("seed", range(10 * len(DTYPES)))
def test_random_files_from_numpy_come_back_as_numpy_would_save_them(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([0, 1, 2, 3, 5], rng.integers(0, 9), p=[0.04, 0.24, 0.24, 0.24, 0.24])
    array = random_array(rng, shape, DTYPES[seed % len(DTYPES)])
    stored = array.astype(array.dtype.newbyteorder(rng.choice(["<", ">"])), rng.choice(["C", "F"]))
    contents = npy_bytes(stored, (rng.integers(1, 4), 0))
    Path("in.npy").write_bytes(contents)

    source = rng.choice(["in.npy", "-", "/dev/stdin"])
    assert_same(compute(*COPY, source, *in_order(array), input=contents), array)
    assert (Path("out.npy").stat().st_size - array.nbytes) % 64 == 0


@pytest.mark.parametrize("dtype", ["<f4", ">f4", ">c16", "?"])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("source", ["in.npy", "-"])
def test_files_of_many_chunks(dtype, order, source):
    native = np.dtype(dtype).newbyteorder("=")
    array = random_array(np.random.default_rng(1), (1021, 1031), native)
    contents = npy_bytes(array.astype(dtype, order))
    Path("in.npy").write_bytes(contents)
    assert_same(compute(*COPY, source, input=contents), array.T)


@pytest.mark.parametrize(
    "header",
    [
        "{'descr': '<i4', 'fortran_order': False, 'shape': (2L, 40000L), }    \n",
        "{u'descr': u'<i4', u'fortran_order': False, u'shape': (2, 40000)}\n",
        '{"shape":(2,40000,),"fortran_order":False,"descr":"i4"}',
        "{ 'fortran_order' : False ,\r\n\t'descr' : '=i4' , 'shape' : ( 2 , 40000 ) }\n",
        "{'descr': 'int32', 'fortran_order': False, 'shape': (2, 40000)}" + " " * 20000 + "\n",
    ],
    ids=["python2-longs", "python2-unicode", "compact", "spaced", "long"],
)
def test_headers_from_other_writers(header):
    array = np.arange(80000, dtype="i4").reshape(2, -1)
    Path("in.npy").write_bytes(with_header(header, array.tobytes()))
    assert_same(compute(*COPY, "in.npy"), array.T)


def test_any_nonzero_byte_is_true():
    flags = np.tile(np.array([0, 1, 2, 255], "u1"), 100_000).view(bool)
    assert compute("reduce", flags, "--device", "cpu") == 300_000


@pytest.mark.parametrize("size", [3, 100_000])
def test_arrays_saved_one_after_another(size):
    first, second = np.arange(size), np.full(size, 7)
    Path("both.npy").write_bytes(npy_bytes(first) + npy_bytes(second))
    assert_same(compute(*COPY, "both.npy"), first)
    with open("both.npy", "rb") as both:
        assert_same(compute("add", "-", "-", "--device", "cpu", stdin=both), first + second)


def test_named_pipes_served_one_at_a_time():
    array = np.arange(100_000)
    for name in ("a", "b", "sum"):
        os.mkfifo(name)
    with start("add", "a", "b", "-o", "sum", "--device", "cpu") as tool:
        Path("a").write_bytes(npy_bytes(array))
        Path("b").write_bytes(npy_bytes(array))
        Path("out.npy").write_bytes(Path("sum").read_bytes())
    assert tool.returncode == 0
    assert_same(np.load("out.npy"), 2 * array)


@pytest.mark.parametrize("name", ["two words", "é 'q' \"$x\".NPY", "[a,b]", "add", b"\xff.npy"])
def test_any_file_name(name):
    Path(os.fsdecode(name)).write_bytes(npy_bytes(np.arange(3)))
    assert run(*COPY, name).stdout == b"[0 1 2]\n"
