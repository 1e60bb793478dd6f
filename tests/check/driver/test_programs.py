"""Built programs: what they keep, how their ends are reported, and the JSON report's fields."""

import json
import signal

import pytest
from checker import BEHAVIOURS, check

PROGRAMS = BEHAVIOURS.parent


def test_the_program_keeps_its_arguments_streams_and_folder(tmp_path):
    words = ["--json", "", "[a,b]", "--", "two words", "$(x)'\"", "check"]
    result = check(BEHAVIOURS, "--", "fill", "cat", "pwd", *words, cwd=tmp_path, stdin="typed\n")
    assert result.code == 0
    assert result.stdout.splitlines() == ["typed", str(tmp_path), *words]
    assert result.stderr.endswith("smemkit: no errors in 1 launch\n")
    assert "\033" not in result.stderr


@pytest.mark.parametrize(
    ("options", "steps", "code", "verdict", "causes"),
    [
        ([], ["fill", "fail"], 4, "clean", []),
        ([], ["race", "fail"], 1, "errors", []),
        ([], ["scatter"], 0, "clean", []),
        (["--strict"], ["scatter"], 1, "errors", []),
        ([], ["host-pointer"], 1, "errors", []),
        ([], [], 3, "incomplete", ["no-launch"]),
        ([], ["fill", "crash"], 3, "incomplete", ["host-crash"]),
        ([], ["race", "crash"], 1, "errors", ["host-crash"]),
        ([], ["fill", "unsupported-call"], 3, "incomplete", ["unsupported-api"]),
        (
            ["--allow-incomplete"],
            ["unsupported-instruction"],
            3,
            "incomplete",
            ["unsupported-instruction"],
        ),
    ],
)
def test_endings(options, steps, code, verdict, causes):
    result = check(BEHAVIOURS, *options, "--", *steps)
    assert (result.code, result.report["verdict"], result.causes) == (
        code,
        verdict,
        causes,
    )


def test_a_crash_is_named_and_leaves_no_core_file(tmp_path):
    result = check(BEHAVIOURS, "--", "fill", "crash", cwd=tmp_path)
    assert "killed by SIGSEGV (Segmentation fault) in host code, after 1 launch" in result.stderr
    assert result.report["program"] == {"exit_code": None, "signal": signal.SIGSEGV}
    assert list(tmp_path.iterdir()) == []


def test_json_fields():
    report = check(BEHAVIOURS, "--", "fill", "race", "race", "fail").report
    assert (report["format"], report["arch"], report["program"]["exit_code"]) == (
        1,
        "sm_90",
        7,
    )
    assert [launch["kernel"] for launch in report["launches"]] == [
        "fill",
        "race",
        "race",
    ]

    fill = report["launches"][0]
    assert (fill["grid"], fill["block"], fill["shared_bytes"]) == (
        [1, 1, 1],
        [32, 1, 1],
        0,
    )
    counters = {
        "global_load": {"requests": 0, "elements": 0, "sectors": 0},
        "global_store": {"requests": 1, "elements": 32, "sectors": 4},
        "shared_load": {"requests": 0, "elements": 0, "wavefronts": 0, "conflicts": 0},
        "shared_store": {"requests": 0, "elements": 0, "wavefronts": 0, "conflicts": 0},
    }
    assert {group: fill[group] for group in counters} == counters
    source = "tests/check/driver/programs/behaviours.cu"
    assert fill["lines"] == [{"file": source, "line": 9, **counters}]

    (race,) = [finding for finding in report["findings"] if finding["kind"] == "race"]
    assert (race["severity"], race["kernel"], race["variable"]) == (
        "error",
        "race",
        "tile",
    )
    assert (race["launch"], race["launch_count"]) == (1, 2)
    assert {(at["file"], at["line"]) for at in race["locations"]} == {
        (source, 16),
        (source, 17),
    }


def test_json_can_go_to_standard_output():
    result = check(BEHAVIOURS, "--json", "-", "--", "fill")
    assert json.loads(result.stdout)["verdict"] == "clean"


def test_the_report_does_not_depend_on_the_number_of_jobs():
    one, two = (check(BEHAVIOURS, "--jobs", jobs, "--", "race", "scatter") for jobs in "12")
    assert one == two


def test_arch_sets_the_simulated_device():
    assert check(BEHAVIOURS, "--arch", "sm_86", "--", "device").stdout == "8.6\n"


def test_a_trace_of_a_block_that_never_ran_says_so():
    result = check(BEHAVIOURS, "--trace-block", "5", "--", "fill")
    assert result.code == 0
    assert "no launch ran block (5,0,0)" in result.stderr


def test_a_script_may_start_several_programs(tmp_path):
    script = tmp_path / "run.sh"
    script.write_text('#!/bin/sh\n"$1" fill & "$1" race; wait\n')
    script.chmod(0o755)
    result = check(script, "--", BEHAVIOURS)
    assert "race" in result.errors
    assert sorted(launch["kernel"] for launch in result.report["launches"]) == [
        "fill",
        "race",
    ]


@pytest.mark.parametrize(
    ("linked", "instead", "code", "words"),
    [
        (b"libstdc++.so.6", b"libabsent.so.6", 3, "needs libabsent.so.6, which was not found"),
        (b"libstdc++.so.6", b"libcublas.so.0", 3, "whose GPU work the checker cannot run"),
        (b"libcudart.so.13", b"libcudart.so.12", 2, "build it with the CUDA 13 toolkit"),
        (b"cudaMemset", b"cudaFuture", 3, "uses `cudaFuture`, which the checker does not support"),
    ],
)
def test_imports_that_cannot_be_served(tmp_path, linked, instead, code, words):
    program = tmp_path / "program"
    program.write_bytes(BEHAVIOURS.read_bytes().replace(linked, instead))
    program.chmod(0o755)
    result = check(program, "--", "fill")
    assert result.code == code
    assert words in result.stderr


def test_a_static_runtime_is_refused():
    result = check(PROGRAMS / "static_runtime")
    assert result.code == 2
    assert "rebuild with `nvcc -cudart shared" in result.stderr


def test_a_program_without_ptx_is_incomplete():
    result = check(PROGRAMS / "without_ptx")
    assert (result.code, result.causes) == (3, ["unreadable-module"])
    assert "-arch=sm_90" in result.stderr


def test_a_program_without_line_information_is_still_checked():
    result = check(PROGRAMS / "without_lines")
    assert result.errors == {"out-of-bounds"}
    assert "-lineinfo" in result.stderr
