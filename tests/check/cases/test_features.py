from pathlib import Path

import pytest
from checker import BUILD, check

BUILT = BUILD / "tests/check/cases"
FEATURES = Path(__file__).parent / "features"


@pytest.mark.parametrize(
    "name",
    [
        "language",
        "language_debug",
        "synchronisation",
        "synchronisation_debug",
        "cub_algorithms",
        "thrust_algorithms",
        "pipelines",
        "pipelines_debug",
        "streams_and_graphs",
    ],
)
def test_right_results_and_no_false_alarm(name):
    result = check(BUILT / name)
    assert result.code == 0, result.stdout + result.stderr


def test_the_runtime_answers_as_a_gpu_does():
    result = check(BUILT / "runtime_calls")
    assert result.stdout == (FEATURES / "runtime_calls.txt").read_text()
    assert result.errors == {"invalid-call", "invalid-launch", "trap"}


def test_results_and_report_do_not_depend_on_the_number_of_threads():
    alone, *shared = (check(BUILT / "many_blocks", "--jobs", jobs) for jobs in ("1", "2", "7"))
    assert alone.report["program"]["exit_code"] == 0
    errors = {f["kind"]: f["count"] for f in alone.report["findings"] if f["severity"] == "error"}
    assert errors == {"race": 1, "out-of-bounds": 300 * 128}
    for result in shared:
        assert (result.stdout, result.report) == (alone.stdout, alone.report)


@pytest.mark.parametrize("name", ["hopper_layouts", "hopper_updates"])
def test_background_work_gives_what_an_h100_does(name):
    result = check(BUILT / name)
    assert result.code == 0, result.stderr
    assert result.stdout == (FEATURES / f"{name}.txt").read_text()


@pytest.mark.skipif(not (BUILT / "cublas_products").exists(), reason="the toolkit has no cuBLAS")
def test_cublas_gives_products_and_names_what_it_lacks():
    result = check(BUILT / "cublas_products")
    assert result.report["program"]["exit_code"] == 0, result.stdout + result.stderr
    (on_purpose,) = [f for f in result.report["findings"] if f["severity"] == "error"]
    assert "leading dimension is 8" in on_purpose["message"]
    result = check(BUILT / "cublas_products", env={"CALL_UNSUPPORTED": "1"})
    assert result.causes == ["unsupported-api"]
    assert "cublasSscal" in result.stderr


@pytest.mark.skipif(not (BUILT / "driver_calls").exists(), reason="the toolkit has no libcuda stub")
def test_a_kernel_is_loaded_and_launched_through_the_driver():
    result = check(BUILT / "driver_calls")
    assert (result.code, result.stdout) == (0, "264 blocks of 1024; 1 3 5 7\n"), result.stderr
    linked_by_nvcc = check(FEATURES / "driver_calls.cpp", "--nvcc-flag=-lcuda", "--", "overrun")
    assert linked_by_nvcc.errors == {"out-of-bounds"}


# zstd is the default, and so is in every other test.
@pytest.mark.parametrize("compression", ["--compress-mode=speed", "--no-compress"])
def test_separately_compiled_files_call_each_other(compression):
    sources = [FEATURES / "linked_main.cu", FEATURES / "linked_part.cu"]
    result = check(*sources, "--nvcc-flag=-rdc=true", f"--nvcc-flag={compression}")
    assert result.code == 0, result.stdout + result.stderr


def test_a_fault_in_a_separately_compiled_file_names_its_lines():
    assert check(BUILT / "linked_main").code == 0
    result = check(BUILT / "linked_main", "--", "race")
    race = next(finding for finding in result.report["findings"] if finding["kind"] == "race")
    places = {(Path(where["file"]).name, where["line"]) for where in race["locations"]}
    assert {("linked_part.cu", 5), ("linked_part.cu", 7)} <= places


def test_a_caller_that_the_line_table_leaves_open_is_not_stated_as_fact():
    (finding,) = check(BUILT / "unclear", "--", "caller").report["findings"]
    assert finding["kind"] == "out-of-bounds"
    assert any("unclear.cu:18 or " in note and "unclear.cu:19" in note for note in finding["notes"])


def test_waiting_for_the_host_is_not_a_deadlock():
    result = check(BUILT / "unclear", "--", "host")
    assert (result.code, result.errors, result.causes) == (3, set(), ["limit"])
