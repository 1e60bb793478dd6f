"""Every case in this folder's tables gets its verdict, and every fixed twin is silent."""

import json
from pathlib import Path

import pytest
from checker import BUILD, check

HERE = Path(__file__).parent
BUILT = BUILD / "tests/check/field"
COSTS = {"bank-conflict", "uncoalesced"}
OPTIONAL_LIBRARIES = {"-lcublas", "-lcuda"}
CASES = [
    case for table in sorted(HERE.glob("cases*.json")) for case in json.loads(table.read_text())
]
TWINS = [case for case in CASES if case.get("twin") or "fixed_args" in case]


def name(case):
    return "-".join([Path(case["file"]).stem, *case.get("args", [])])


def run(case, suffix, arguments):
    program = BUILT / (Path(case["file"]).stem + suffix)
    flags = list(case.get("flags", []))
    if OPTIONAL_LIBRARIES & set(flags) and not program.exists():
        pytest.skip("the toolkit lacks a library")
    while "--nvcc-flag" in flags:  # the build has applied it
        at = flags.index("--nvcc-flag")
        del flags[at : at + 2]
    return check(program, *flags, "--", *arguments, cwd=HERE)


def faults(case, result):
    return [
        finding
        for finding in result.report["findings"]
        if finding["kind"] not in COSTS and finding["kind"] in case.get("kinds", [finding["kind"]])
    ]


@pytest.mark.parametrize("case", CASES, ids=name)
def test_verdict(case):
    result = run(case, "", case.get("args", []))
    if case["expect"] == "clean":
        assert result.code == 0, result.stdout + result.stderr
        return
    found = faults(case, result)
    if case["expect"] == "error":
        assert result.code == 1, result.stderr
        found = [finding for finding in found if finding["severity"] == "error"]
    assert found, result.stderr
    lines = {
        location["line"]
        for finding in found
        for location in finding["locations"]
        if location["file"].endswith(case["file"])
    }
    assert "lines" not in case or lines & set(case["lines"]), result.stderr
    assert case.get("says", "") in result.stderr


@pytest.mark.parametrize("case", TWINS, ids=name)
def test_twin(case):
    suffix = "_fixed" if case.get("twin") else ""
    result = run(case, suffix, case.get("fixed_args", case.get("args", [])))
    assert result.code == 0, result.stdout + result.stderr
    assert not faults(case, result), result.stderr
