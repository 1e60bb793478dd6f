"""Whatever a program does with its processes and descriptors, no fault passes as clean."""

import subprocess
import sys

import pytest
from checker import BEHAVIOURS, PATIENCE_SECONDS, TOOL, check

STATIC = BEHAVIOURS.with_name("static_runtime")


def after_a_clean_launch(command):
    return check("sh", "--", "-c", f'"$0" fill; {command}', BEHAVIOURS, STATIC)


def test_a_child_that_starts_late_is_waited_for():
    result = after_a_clean_launch('(sleep 0.3; "$0" race) &')
    assert (result.errors, result.causes) == ({"race"}, [])


@pytest.mark.parametrize("launcher", ["env -i", "LD_PRELOAD=libm.so.6", "env -u LD_PRELOAD"])
def test_a_shell_cannot_drop_the_checker(launcher):
    assert after_a_clean_launch(f'{launcher} "$0" race').errors == {"race"}


def test_no_way_of_starting_a_program_drops_the_checker():
    harness = """
import ctypes, os, subprocess, sys
program, libc = sys.argv[1], ctypes.CDLL(None)
subprocess.run([program, "race"], env={"OWN": "1"})
os.waitpid(os.posix_spawn(program, [program, "race"], {}), 0)
os.environ.clear()
os.system(f"'{program}' race")
libc.execle(program.encode(), b"program", b"race", None, (ctypes.c_char_p * 1)())
"""
    result = check(sys.executable, "--", "-c", harness, BEHAVIOURS)
    assert (result.errors, len(result.report["launches"])) == ({"race"}, 4), result.stderr


def test_a_child_keeps_the_environment_that_it_is_given():
    result = after_a_clean_launch("env -i OWN=1 sh -c 'echo $OWN $HOME'")
    assert (result.code, result.stdout) == (0, "1\n")


def test_a_child_with_a_static_runtime_is_named():
    result = after_a_clean_launch('"$1"')
    assert (result.code, result.causes) == (3, ["unchecked-process"])
    assert "static_runtime brings its own CUDA runtime" in result.stderr


def test_findings_never_land_in_the_programs_own_file(tmp_path):
    result = check(BEHAVIOURS, "--", "fill", "reuse-descriptors", "race", cwd=tmp_path)
    assert result.errors == {"race"}
    assert (tmp_path / "results.txt").read_bytes() == b""


def test_the_tool_ends_when_address_space_is_short():
    command = ["sh", "-c", 'ulimit -v 150000; exec "$0" check true', TOOL]
    result = subprocess.run(command, capture_output=True, timeout=PATIENCE_SECONDS, check=False)
    assert result.returncode == 3, result.stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [("noexec", "is mounted noexec"), ("size=16k", "has only"), ("size=200k", "has only")],
)
def test_an_unfit_temporary_folder_is_named(tmp_path, options, words):
    def in_own_mount(*command):
        script = f'mount -t tmpfs -o {options} tmpfs "$0" && TMPDIR="$0" exec "$@"'
        command = ["unshare", "-rm", "sh", "-c", script, tmp_path, *command]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    if in_own_mount("true").returncode != 0:
        pytest.skip("this system gives no private mounts")
    result = in_own_mount(TOOL, "check", __file__.replace("test_escapes.py", "programs/minimal.cu"))
    assert result.returncode == 2
    assert f"temporary folder {tmp_path} {words}" in result.stderr
