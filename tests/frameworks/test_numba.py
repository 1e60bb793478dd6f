"""numba-cuda: its cases in one checked run of pytest, and whole scripts."""

import shutil

import pytest
from harness import HERE, Run, cases_in, check, lines_of

PROGRAMS = HERE / "programs"
FILES = ["kernels/numba_correct.py", "kernels/numba_faults.py"]


@pytest.fixture(scope="module")
def run():
    return Run(*FILES)


@pytest.mark.parametrize("case", cases_in(*FILES), ids=str)
def test_case(run, case):
    run.verify(case)


def test_everything_ran(run):
    assert run.report["incomplete"] == []
    assert "NumbaDebugInfoWarning" not in run.result.stdout


@pytest.mark.parametrize(
    ("case", "kernel", "array"),
    [
        ("test_missing_barrier", "mirror", "tile"),
        ("test_missing_guard_in_a_device_function", "fill", "target"),
        ("test_too_little_dynamic_shared_memory", "shift", "window"),
        ("test_constant_array_too_short", "weigh", "WEIGHTS"),
        ("test_guvectorize_runs_over", "steps", "row"),
    ],
)
def test_names_are_the_users(run, case, kernel, array):
    assert run.names_in_errors(case) == {(kernel, array)}


def test_correct_program():
    result = check("numba_matmul.py", cwd=PROGRAMS)
    assert (result.code, result.stdout, result.report["findings"]) == (0, "ok\n", []), result.stderr


def test_bank_conflict_and_no_cache_for_a_gpu_to_find(tmp_path):
    script = "numba_transpose_conflict.py"
    shutil.copy(PROGRAMS / script, tmp_path)
    text = (tmp_path / script).read_text()
    (tmp_path / script).write_text(text.replace("@cuda.jit", "@cuda.jit(cache=True)"))
    result = check(script, cwd=tmp_path)
    assert (result.code, result.stdout) == (0, "ok\n"), result.stderr
    (finding,) = result.report["findings"]
    assert (finding["kind"], lines_of(finding, script)) == ("bank-conflict", {16})
    assert list(tmp_path.rglob("*.nb?")) == []


def test_numbas_own_simulator():
    result = check("--", "python3", "-c", "import numba.cuda", env={"NUMBA_ENABLE_CUDASIM": "1"})
    assert result.code == 3 and "unset NUMBA_ENABLE_CUDASIM" in result.stderr
