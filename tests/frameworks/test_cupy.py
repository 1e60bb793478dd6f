"""CuPy, alone and with the other frameworks, and NVIDIA's own Python bindings."""

import pytest
from harness import HERE, Run, cases_in, check, lines_of

PROGRAMS = HERE / "programs"
OUT_OF_REACH = "kernels/cupy_out_of_reach.py"
FILES = [
    "kernels/cupy_correct.py",
    "kernels/cupy_faults.py",
    "kernels/arrays_exchange.py",
    "kernels/cuda_bindings.py",
    OUT_OF_REACH,
]


@pytest.fixture(scope="module")
def run():
    return Run(*FILES)


@pytest.mark.parametrize("case", cases_in(*FILES), ids=str)
def test_case(run, case):
    run.verify(case)


def test_only_what_is_out_of_reach_is_incomplete(run):
    texture, plan, jitify, runtime = run.report["incomplete"]
    assert "malloc3DArray" in texture["message"] and lines_of(texture, OUT_OF_REACH)
    assert "cuFFT" in plan["message"] and "SciPy" in plan["help"][0]
    assert "leave out `jitify=True`" in jitify["help"][0]
    assert "its own CUDA runtime" in runtime["message"]
    assert "cuda.bindings.driver" in runtime["help"][0]


@pytest.mark.parametrize(
    ("case", "kernel", "array"),
    [
        ("test_overrun_that_a_pool_would_hide", "fill<int, 7>", "target"),
        ("test_elementwise_kernel_reads_past_the_end", "rises", "samples"),
        ("test_reduction_kernel_gathers_past_the_end", "look", "table"),
        ("test_jit_without_a_barrier", "mirror", "tile"),
    ],
)
def test_names_are_the_users(run, case, kernel, array):
    assert run.names_in_errors(case) == {(kernel, array)}


def test_source_that_is_read_from_a_file(run):
    (finding,) = run.findings("test_source_from_a_file")
    assert (finding["variable"], lines_of(finding, "kernels/clear.cu")) == ("counts", {3})


def test_the_report_says_what_ran_on_the_cpu(run):
    work = {each["operation"] for each in run.report["host_work"] if each["library"] == "CuPy"}
    wanted = {"sort", "random", "matmul", "fft.rfft", "linalg.solve"}
    assert {f"cupy.{name}" for name in wanted} <= work


def test_correct_program():
    result = check("--leaks", "cupy_array_math.py", cwd=PROGRAMS)
    assert (result.code, result.stdout, result.report["findings"]) == (0, "ok\n", []), result.stderr


def test_race_in_a_raw_kernel(tmp_path):
    result = check("cupy_raw_race.py", cwd=PROGRAMS, env={"CUPY_CACHE_DIR": str(tmp_path)})
    assert (result.code, result.errors, result.causes) == (1, {"race"}, [])
    assert lines_of(result.report["findings"][0], "cupy_raw_race.py") == {10, 11}
    assert list(tmp_path.iterdir()) == []


def test_frameworks_that_have_changed():
    result = check("changed_frameworks.py", cwd=PROGRAMS)
    messages = [reason["message"] for reason in result.report["incomplete"]]
    assert result.code == 3, result.stderr
    for part in (
        "`profilerStop` has become",
        "_get_raw_module` is gone",
        "no attribute 'loc'",
        "get_cubin` takes (self)",
    ):
        assert any(part in message for message in messages), messages
