from pathlib import Path

import pytest
from checker import BUILD, check

BUILT = BUILD / "tests/check/cases"


@pytest.mark.parametrize(
    "name",
    ["language", "language_debug", "synchronisation", "synchronisation_debug", "cub_algorithms"],
)
def test_right_results_and_no_false_alarm(name):
    result = check(BUILT / name)
    assert result.code == 0, result.stdout + result.stderr


def test_the_runtime_answers_as_a_gpu_does():
    result = check(BUILT / "runtime_calls")
    assert result.stdout == (Path(__file__).parent / "features/runtime_calls.txt").read_text()
    assert result.errors == {"invalid-launch", "trap"}


def test_results_and_report_do_not_depend_on_the_number_of_threads():
    alone, *shared = (check(BUILT / "many_blocks", "--jobs", jobs) for jobs in ("1", "2", "7"))
    assert alone.report["program"]["exit_code"] == 0
    errors = {f["kind"]: f["count"] for f in alone.report["findings"] if f["severity"] == "error"}
    assert errors == {"race": 1, "out-of-bounds": 300 * 128}
    for result in shared:
        assert (result.stdout, result.report) == (alone.stdout, alone.report)
