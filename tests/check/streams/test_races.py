"""Each case's fault is found at its marked lines, and its fixed twin is silent."""

import re
from pathlib import Path

import pytest
from checker import BUILD, check

HERE = Path(__file__).parent
COSTS = {"bank-conflict", "uncoalesced"}
CASE = re.compile(r"^(CASE|WARNING|CLEAN)\((\w+)\) \{\n.*?^\}", re.MULTILINE | re.DOTALL)


def cases(*forms):
    for program in ("races", "per_thread"):
        text = (HERE / f"{program}.cu").read_text()
        for match in CASE.finditer(text):
            first = text.count("\n", 0, match.start()) + 1
            lines = enumerate(match[0].splitlines(), first)
            marked = {number for number, line in lines if line.endswith("// fault")}
            if match[1] in forms:
                yield pytest.param(program, match[2], match[1], marked, id=match[2])


def run(program, name, *arguments):
    built = BUILD / "tests/check/streams" / program
    if name.encode() not in built.read_bytes():
        pytest.skip("the toolkit has no cuBLAS")
    result = check(built, "--allow-incomplete", "--", name, *arguments)
    assert result.report["program"]["exit_code"] == 0, result.stdout + result.stderr
    assert set(result.causes) <= {"no-launch"}
    return result, [f for f in result.report["findings"] if f["kind"] not in COSTS]


@pytest.mark.parametrize(("program", "name", "form", "marked"), list(cases("CASE", "WARNING")))
def test_fault_is_found(program, name, form, marked):
    result, faults = run(program, name)
    kind = "out-of-bounds" if name.endswith("after_its_end") else "race"
    severity = "error" if form == "CASE" else "warning"
    assert {(f["kind"], f["severity"]) for f in faults} == {(kind, severity)}, result.stderr
    named = [
        {place["line"] for place in f["locations"] if place["file"].endswith(f"{program}.cu")}
        for f in faults
    ]
    assert marked
    assert any(marked <= lines for lines in named), result.stderr


@pytest.mark.parametrize(
    ("program", "name", "form", "marked"), list(cases("CASE", "WARNING", "CLEAN"))
)
def test_correct_program_is_silent(program, name, form, marked):
    result, faults = run(program, name, "fixed")
    assert not faults, result.stderr
