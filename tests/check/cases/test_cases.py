import csv
import json
from pathlib import Path

import pytest
from checker import BUILD, check

HERE = Path(__file__).parent
BUILT = BUILD / "tests/check/cases"
CASES = json.loads((HERE / "programs/cases.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_verdict(case):
    result = check(BUILT / Path(case["file"]).stem)
    assert result.code == (1 if case["expect"] else 0), result.stderr
    assert set(case["expect"]) <= result.errors <= {*case["expect"], *case["also"]}, result.stderr
    for kind in case["expect"]:
        lines = {
            location["line"]
            for finding in result.report["findings"]
            for location in finding["locations"]
            if finding["kind"] == kind and location["file"].endswith(case["file"])
        }
        assert lines & set(case["lines"]), result.stderr


def table(name):
    with (HERE / "hardware" / name).open() as rows:
        return list(csv.DictReader(rows))


def test_whole_kernels_count_as_the_hardware_does():
    launches = check(BUILT / "kernels").report["launches"]
    for row, launch in zip(table("kernels.csv"), launches, strict=True):
        counted = {"launch": row["launch"], "kernel": launch["kernel"]}
        for column in row.keys() - counted.keys():
            group, field = column.split(".")
            counted[column] = str(launch[group][field])
            assert launch[group][field] == sum(line[group][field] for line in launch["lines"])
        assert counted == row


def test_merged_loads_are_fewer_requests_for_the_same_elements():
    loads = check(BUILT / "kernels").report["launches"][1]["shared_load"]
    assert (loads["requests"], loads["elements"]) == (20 * 512, 32 * 32 * 512)


def test_single_accesses_count_as_the_hardware_does():
    result = check(BUILT / "bank_probe", "--", HERE / "hardware/bank_patterns.csv")
    for row, launch in zip(table("bank_patterns.csv"), result.report["launches"], strict=True):
        counted = launch["shared_store" if row["op"] == "st" else "shared_load"]
        measured = (int(row["wavefronts"]), int(row["conflicts"]))
        assert (counted["wavefronts"], counted["conflicts"]) == measured, row
