"""Calls return and wait as they did on a GPU, and exactly the misused ones get a finding."""

import re
from pathlib import Path

import pytest
from checker import BUILD, check

HERE = Path(__file__).parent
BUILT = BUILD / "tests/check/calls"
BLOCKING = (HERE / "blocking.txt").read_text().splitlines()
# The manual lets this one return at once, and it did so for a small copy.
NEED_NOT_WAIT = "cudaMemcpyAsync(device, pageable, kLarge, kUp, busy)"


def groups():
    for recording in sorted(HERE.glob("*_codes.txt")):
        for group in re.split("^== ", recording.read_text(), flags=re.M)[1:]:
            name, _, output = group.partition("\n")
            yield pytest.param(BUILT / recording.stem, name, output, id=name)


@pytest.mark.parametrize(("program", "group", "recorded"), list(groups()))
def test_codes_and_findings(program, group, recorded):
    if program.name != "runtime_codes" and not program.exists():
        pytest.skip("the toolkit lacks a library")
    result = check(program, "--", group)
    assert result.stdout.splitlines() == recorded.splitlines()
    assert result.causes in ([], ["no-launch"])
    found = {
        finding["locations"][0]["line"]
        for finding in result.report["findings"]
        if finding["kind"] == "invalid-call"
    }
    assert found == {int(line) for line in re.findall(r"^misused: (\d+)", result.stderr, re.M)}


@pytest.mark.parametrize("row", range(len(BLOCKING)), ids=BLOCKING)
def test_a_call_orders_the_host_only_if_it_waits(row):
    call, _, behaviour = BLOCKING[row].rpartition(": ")
    result = check(BUILT / "blocking", "--", "0", str(row))
    assert result.stdout.startswith(call)
    waits = behaviour == "waits" and call != NEED_NOT_WAIT
    assert result.errors == (set() if waits else {"race"}), result.stderr
