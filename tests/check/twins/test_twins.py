"""Every faulty twin gets its finding at the marked lines, and every fixed one is silent."""

import re
from pathlib import Path

import pytest
from checker import BUILD, check

HERE = Path(__file__).parent
WARNINGS = {"bank-conflict", "uncoalesced"}
# Errors that the same fault may bring with it.
CONSEQUENCES = {"barrier-divergence": {"race", "uninitialized"}, "misaligned": {"uninitialized"}}


def find_twins():
    for source in sorted(HERE.rglob("*.cu")):
        stem = source.relative_to(HERE).with_suffix("")
        kernels = {}
        for number, line in enumerate(source.read_text().splitlines(), 1):
            if kernel := re.match(r"__global__ .*?(\w+)\(const int\* in", line):
                marked = kernels[kernel[1]] = set()
            elif line.endswith("// fault"):
                marked.add(number)
        for name, lines in kernels.items():
            yield pytest.param(stem, name, lines, id=f"{stem}-{name}")


def program(stem):
    return BUILD / "tests/check/twins" / stem


@pytest.mark.parametrize(("stem", "kernel", "lines"), list(find_twins()))
def test_twin(stem, kernel, lines):
    kind = stem.name.replace("_", "-")
    severity = "warning" if kind in WARNINGS else "error"

    faulty = check(program(stem), "--", kernel)
    assert faulty.code == (0 if kind in WARNINGS else 1), faulty.stderr
    named = [
        {location["line"] for location in finding["locations"]}
        for finding in faulty.report["findings"]
        if (finding["kind"], finding["severity"], finding["kernel"])
        == (kind, severity, f"{kernel}<false>")
    ]
    assert any(lines <= found for found in named), faulty.stderr
    assert faulty.errors <= {kind} | CONSEQUENCES.get(kind, set()), faulty.stderr

    fixed = check(program(stem), "--", kernel, "fixed")
    assert fixed.code == 0, fixed.stderr
    assert kind not in {finding["kind"] for finding in fixed.report["findings"]}, fixed.stderr
