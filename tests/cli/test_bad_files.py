"""A bad file gets one line that names it and the cause, exit code 2, and no output."""

import gzip
import io
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from tool import (
    COPY,
    assert_same,
    attempt,
    error_line,
    npy_bytes,
    refusal,
    start,
    with_header,
)

GOOD = npy_bytes(np.arange(6, dtype="f4").reshape(2, 3))


def header(descr="'<f4'", order="False", shape="(1,)"):
    return with_header(f"{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}}}", b"1234")


def archive():
    stream = io.BytesIO()
    np.savez(stream, a=np.arange(3))
    return stream.getvalue()


BAD_FILES = {
    "it is empty": b"",
    "not a .npy file": b"1,2,3\n4,5,6\n",
    ".npz": archive(),
    "gzip": gzip.compress(GOOD),
    "a pickle": pickle.dumps(np.arange(3)),
    "pickled Python objects": npy_bytes(np.array([{}, None])),
    "structured": npy_bytes(np.zeros(2, [("x", "f4"), ("温度", "i2")]), (3, 0)),
    "strings": npy_bytes(np.array(["a"])),
    "dates": npy_bytes(np.array(["2020-01-01"], "datetime64[D]")),
    "raw bytes": npy_bytes(np.zeros(2, "V2")),
    "long doubles": header(descr="'<f16'"),
    "an unknown type ('')": header(descr="''"),
    "an unknown type ('?[2J')": header(descr="'\x1b[2J'"),
    "has 9 axes; expected at most 8": npy_bytes(np.zeros((1,) * 9)),
    "format 4.0": GOOD[:6] + b"\4" + GOOD[7:],
    "float32 (2, 3), or 24 bytes, but 23 follow": GOOD[:-1],
    "or 4000000000000000 bytes, but 4 follow": header(shape=f"({10**15},)"),
    "at most 2^56 elements": header(shape=f"({2**32}, {2**32})"),
    "claims shape (0, ": header(shape=f"(0, {2**62})"),
    'expected an extent from 0 to 2^56 at "-1': header(shape="(-1,)"),
    'expected an extent from 0 to 2^56 at "1000': header(shape=f"({10**30},)"),
    "expected ')' at \".5": header(shape="(1.5,)"),
    "expected True or False": header(order="0"),
    "unknown or repeated key 'shape'": header(shape="(1,), 'shape': (2,)"),
    "no 'shape'": with_header("{'descr': '<f4', 'fortran_order': False}"),
    "expected at most 1 MiB": b"\x93NUMPY\2\0\xff\xff\xff\xff",
}


@pytest.mark.parametrize("cause", BAD_FILES)
@pytest.mark.parametrize(("source", "name"), [("bad.npy", "bad.npy"), ("-", "standard input")])
def test_bad_file(cause, source, name):
    Path("bad.npy").write_bytes(BAD_FILES[cause])
    message = refusal(*COPY, source, "-o", "out.npy", input=BAD_FILES[cause])
    assert message.startswith(f"{name}: ")
    assert cause in message
    assert os.listdir() == ["bad.npy"]


def test_every_truncation():
    for length in range(1, len(GOOD)):
        assert "truncated" in refusal(*COPY, "-", input=GOOD[:length])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(200))
def test_a_damaged_header_is_refused_or_read_as_numpy_reads_it(seed):
    rng = np.random.default_rng(seed)
    damaged = bytearray(GOOD)
    for position in rng.integers(6, GOOD.index(b"}") + 3, rng.integers(1, 3)):
        damaged[position] = rng.choice([rng.integers(256), *b"012 ,'()<>|ifu"])
    result = attempt(*COPY, "-", "-o", "out.npy", input=damaged)
    if result.returncode != 0:
        assert error_line(result).startswith("standard input: ")
        return
    try:
        expected = np.load(io.BytesIO(damaged))
    except ValueError:
        # Python's grammar is the stricter one, as in refusing the extent 02.
        assert np.load("out.npy").nbytes <= 24
    else:
        assert_same(np.load("out.npy"), expected.T.astype(expected.dtype.newbyteorder("=")))


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("absent.npy", "absent.npy: cannot open: No such file or directory"),
        (".", ".: cannot read: Is a directory"),
        ("/dev/zero", "/dev/zero: not a .npy file: it does not start with \\x93NUMPY"),
        ("a\nb", "a\\x0ab: cannot open: No such file or directory"),
    ],
)
def test_bad_path(path, message):
    assert refusal(*COPY, path) == message


def test_a_terminal_is_not_waited_for():
    controller, terminal = os.openpty()
    with open(controller), open(terminal) as stdin:
        assert "is a terminal" in refusal(*COPY, "-", stdin=stdin)


def test_a_file_that_shrinks_while_in_use():
    os.mkfifo("later")
    with start("add", np.ones(1 << 20), "later", "-o", "out.npy", "--device", "cpu") as tool:
        with open("later", "wb") as later:  # Opens once the first file is mapped.
            os.truncate("a.npy", 4096)
            later.write(npy_bytes(np.ones(1)))
        assert b"shrank" in tool.stderr.read()
    assert tool.returncode == 1
    assert sorted(os.listdir()) == ["a.npy", "later"]
