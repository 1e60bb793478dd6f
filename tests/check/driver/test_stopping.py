"""Limits, Ctrl-C and progress: each ends with the findings so far, and leaves nothing behind."""

import contextlib
import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import pytest
from checker import BEHAVIOURS, PATIENCE_SECONDS, ROOT, TOOL, check


def test_instruction_limit_keeps_the_stopped_launchs_findings():
    result = check(BEHAVIOURS, "--max-instructions", "1e5", "--", "endless-race")
    assert (result.code, result.causes) == (1, ["instruction-limit"])
    assert "race" in result.errors


@pytest.mark.parametrize(("options", "code"), [([], 3), (["--allow-incomplete"], 0)])
def test_instruction_limit_is_never_clean(options, code):
    result = check(BEHAVIOURS, "--max-instructions", "1000", *options, "--", "endless")
    assert (result.code, result.report["verdict"]) == (code, "incomplete")


def test_timeout_keeps_the_stopped_launchs_findings():
    result = check(BEHAVIOURS, "--timeout", "2", "--", "endless-race")
    assert (result.code, result.causes) == (1, ["time-limit"])
    assert "ran out during a launch of kernel `race`" in result.stderr


def test_timeout_kills_a_host_that_will_not_stop():
    result = check(BEHAVIOURS, "--timeout", "1", "--", "ignore-signals", "hang")
    assert (result.code, result.causes) == (3, ["time-limit"])
    assert result.report["program"]["signal"] == signal.SIGKILL


def test_a_detached_child_does_not_outlive_the_check():
    result = check(BEHAVIOURS, "--", "detach", "fill")
    assert (result.code, result.causes) == (3, ["unchecked-process"])
    assert not Path("/proc", result.stdout.strip()).exists()


@contextlib.contextmanager
def running(scratch, *arguments, **streams):
    """Afterwards, asserts that its process group and its temporary folder are empty."""
    with subprocess.Popen(
        [TOOL, "check", *arguments],
        cwd=ROOT,
        env={**os.environ, "TMPDIR": str(scratch), "TERM": "xterm", "NO_COLOR": ""},
        start_new_session=True,
        text=True,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams},
    ) as process:
        try:
            yield process
            process.wait(PATIENCE_SECONDS)
        finally:
            process.kill()
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGINT), (os.kill, signal.SIGTERM)],
)
def test_interruption_reports_the_findings_so_far(tmp_path, send, number):
    with running(tmp_path, BEHAVIOURS, "--", "race", "ready", "endless") as process:
        assert process.stdout.readline() == "ready\n"
        send(process.pid, number)
        report = process.stderr.read()
    assert process.returncode == 128 + number
    assert "error[race]" in report
    assert "incomplete[interrupted]" in report


def test_interruption_while_compiling(tmp_path):
    with running(tmp_path, "examples/matmul.cu") as process:
        while not list(tmp_path.glob("*/nvcc.log")) and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(signal.SIGINT)
        report = process.stderr.read()
    assert process.returncode == 130
    assert "interrupted while compiling" in report


def test_a_terminal_gets_progress_and_colour(tmp_path):
    screen, terminal = pty.openpty()
    with running(tmp_path, BEHAVIOURS, "--", "race", "endless", stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"launch 2, kernel `count_for_ever`: 0 of 1 block" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        while b"incomplete[interrupted]" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    restored = shown.index(b"\033[r")
    assert b"\033[1;31merror[race]" in shown[restored:]
