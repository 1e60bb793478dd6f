"""Triton's kernels and PyTorch's own ops, all in one checked run of pytest."""

import pytest
from harness import Run, cases_in, lines_of

FAULTS = "kernels/triton_faults.py"
FILES = [
    FAULTS,  # The others need the device to recover from its trap.
    *(f"kernels/triton_{each}.py" for each in ("elements", "rows", "products", "scans")),
    "kernels/triton_descriptors.py",
    "kernels/pytorch_own_ops.py",
]


@pytest.fixture(scope="module")
def run():
    return Run(*FILES)


@pytest.mark.parametrize("case", cases_in(*FILES), ids=str)
def test_case(run, case):
    run.verify(case)


def test_everything_ran(run):
    assert run.report["incomplete"] == []


def test_correct_kernels_get_no_warning_about_tritons_layouts(run):
    correct = [case for case in cases_in(*FILES) if not case.faults]
    warned = {
        (each["kernel"], each["kind"]) for case in correct for each in run.findings(case.name)
    }
    assert warned == set()


def test_arrays_have_the_names_of_the_parameters(run):
    (finding,) = (
        f for f in run.findings("test_negative_index_in_a_helper") if f["kind"] == "out-of-bounds"
    )
    assert (finding["kernel"], finding["variable"]) == ("embed_unchecked", "table")
    assert len(lines_of(finding, FAULTS)) == 2  # the helper's, and its caller's


def test_each_variant_runs_once_and_the_first_is_picked(run):
    launches = [each for each in run.report["launches"] if each["kernel"] == "increment"]
    assert [launch["block"][0] for launch in launches] == [64, 128, 64]


def test_compiled_kernels_are_checked(run):
    assert any(launch["kernel"].startswith("triton_") for launch in run.report["launches"])


def test_the_report_says_what_ran_on_the_cpu(run):
    work = {(each["library"], each["operation"]) for each in run.report["host_work"]}
    assert {("PyTorch", "aten::convolution"), ("PyTorch", "aten::cumsum")} <= work
    assert "on the CPU" in run.result.stderr
