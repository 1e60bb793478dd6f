"""--memory-limit: each op in pieces, the memory that this takes, and its progress line."""

import math
import os
import pty
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage
from tool import TOOL, assert_same, attempt, compute, error_line, npy_bytes, refusal, run, saved

# Small whole numbers, whose sums are exact in any order.
A = np.random.default_rng(0).integers(-3, 4, (601, 499)).astype("f4")
WEIGHTS = np.float32([[0, 1, 0], [1, -1, 0], [0, 0, 1]])
TENTH = ("--memory-limit", A.nbytes // 10)


def stepped(steps, mode):
    result = A
    for _ in range(steps):
        result = ndimage.correlate(result, WEIGHTS, mode=mode)
    return result


CALLS = {
    "add": (["add", A, A[0]], lambda: A + A[0]),
    "matmul": (["matmul", A, A.T[:, :90].copy()], lambda: A @ A.T[:, :90]),
    "moving-average": (
        ["moving-average", A, "--window", "4,8", "--mode", "wrap"],
        lambda: ndimage.uniform_filter(A, (4, 8), mode="wrap"),
    ),
    "reduce": (["reduce", A], lambda: np.asarray(A.sum())),
    "reduce-columns": (["reduce", A, "--axis", 0, "--op", "max"], lambda: A.max(0)),
    "scan-line": (["scan", A.ravel()], lambda: A.cumsum()),
    "scan-columns": (["scan", A, "--axis", 0, "--exclusive"], lambda: A.cumsum(0) - A),
    "stencil": (["stencil", A, WEIGHTS, "--steps", 9], lambda: stepped(9, "reflect")),
    "transpose": (["transpose", A], lambda: A.T),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_tenth_of_the_input(device, name):
    arguments, expected = CALLS[name]
    assert_same(compute(*arguments, *TENTH, "--device", device), expected())


@pytest.mark.parametrize("op", ["scan", "transpose"])
def test_any_source(op):
    expected = compute(op, A)
    assert_same(compute(op, np.asfortranarray(A.astype(">f4")), *TENTH), expected)
    assert_same(compute(op, A.astype("i2"), "--dtype", "float32", *TENTH), expected)
    assert_same(compute(op, "-", *TENTH, input=npy_bytes(A)), expected)


@pytest.mark.parametrize("options", [(), ("-o", "-"), ("-o", "-", "--dtype", "bfloat16")])
def test_any_destination(options):
    assert run("transpose", A, *options, *TENTH).stdout == run("transpose", A, *options).stdout


def test_the_cpu_carries_float32_in_float64():
    tenths = np.full(100_000, 0.1, "f4")
    sums = compute("scan", tenths, "--memory-limit", "4K", "--device", "cpu")
    assert_same(sums, tenths.cumsum(dtype="f8").astype("f4"))


def test_the_output_may_replace_the_input():
    run("scan", A, "-o", "a.npy", *TENTH)
    assert_same(np.load("a.npy"), A.cumsum(1))


def test_empty_arrays_and_scalars():
    for array in (np.ones((0, 3)), np.array(7.0)):
        assert_same(compute("add", array, array, "--memory-limit", "1K"), array + array)


def test_a_limit_that_is_too_small_names_the_least_and_writes_nothing():
    call = ("moving-average", A[:9], "--window", 101, "--device", "cpu", "--memory-limit")
    message = refusal(*call, 100, "-o", "out.npy")
    assert not Path("out.npy").exists()
    least = re.fullmatch(
        r"a.npy: the memory limit is 100 bytes; expected at least (\d+).*", message
    )
    expected = ndimage.uniform_filter1d(A[:9], 101)
    np.testing.assert_allclose(compute(*call, least[1]), expected, atol=1e-6)


@pytest.mark.parametrize("size", ["0", "-1", "lots", "1X", "nan", "1e30"])
def test_a_wrong_size(size):
    assert f"--memory-limit is '{size}'" in refusal("scan", A, f"--memory-limit={size}")


def test_a_missing_folder_for_temporary_files():
    result = attempt("scan", A, *TENTH, env=os.environ | {"TMPDIR": "missing"})
    assert "a temporary file in missing" in error_line(result, 2)


@pytest.mark.parametrize("output", [(), ("-o", "out.npy")])
def test_a_result_larger_than_the_disk(output):
    disk_bytes = shutil.disk_usage(".").total
    if not 0 < disk_bytes < 2**44:
        pytest.skip("needs a disk of a known, moderate size")
    column = np.ones((math.isqrt(2 * disk_bytes), 1), "i1")
    result = attempt("add", column, column.T, *output, *TENTH, env=os.environ | {"TMPDIR": "."})
    assert "No space left on device" in error_line(result, 1)
    assert sorted(os.listdir()) == ["a.npy", "b.npy"]


def peak_bytes(*arguments):
    """A child starts with its parent's peak, so a small parent stands between."""
    script = (
        "import os, sys; _, status, use = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], "
        "sys.argv[1:]), 0); print(use.ru_maxrss); sys.exit(status != 0)"
    )
    command = [sys.executable, "-S", "-c", script, TOOL, *saved(arguments)]
    return 1024 * int(subprocess.check_output([*command, "--device", "cpu", "-o", "out.npy"]))


@pytest.mark.parametrize("op", [["scan"], ["moving-average", "--window", 31], ["reduce"]], ids=str)
def test_resident_memory_stays_far_below_the_input(op):
    large = np.ones(32 << 20, "f4")
    idle = peak_bytes(*op, large[:1])
    assert peak_bytes(*op, large, "--memory-limit", "4M") - idle < large.nbytes / 4
    assert peak_bytes(*op, "a.npy") - idle > large.nbytes / 2
    for name in ("a.npy", "out.npy"):
        os.remove(name)


def test_a_terminal_shows_progress_and_is_left_clean():
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    result = attempt("scan", A, *TENTH, "-o", "out.npy", stderr=theirs, env=environment)
    os.write(theirs, b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(ours, 4096)
    for descriptor in (ours, theirs):
        os.close(descriptor)
    assert result.returncode == 0
    assert re.fullmatch(rb"(\r\x1b\[Ksmemkit: \d+%[^\r]*)+\r\x1b\[Kend", shown)
