"""--suppressions and --max-conflicts decide the verdict."""

import json
import re

import pytest
from checker import BUILD, ROOT, check

RACE = BUILD / "examples/transpose_race"
CURED = [RACE, "--", "cured"]


@pytest.fixture
def suppress(tmp_path):
    def option(*entries):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.json"
        path.write_text(json.dumps({"format": 1, "suppressions": entries}))
        return f"--suppressions={path}"

    return option


def test_a_suppressed_finding_is_counted_and_does_not_fail(suppress):
    entry = {"kind": "race", "kernel": "trans*", "file": "transpose_race.cu", "reason": "known"}
    result = check(RACE, suppress(entry))
    assert (result.code, result.report["verdict"], result.errors) == (4, "clean", set())
    assert [(f["kind"], f["reason"]) for f in result.report["suppressed"]] == [("race", "known")]
    assert "error[race]" not in result.stderr
    assert "no errors and 1 warning in 1 launch (1 finding suppressed)" in result.stderr


def test_other_findings_still_fail(suppress):
    result = check(RACE, suppress({"kind": "race", "kernel": "transpose_synced"}))
    assert (result.code, result.errors, result.report["suppressed"]) == (1, {"race"}, [])


def test_several_files_add_up(suppress):
    result = check(
        RACE, suppress({"kind": "race"}), suppress({"kind": "bank-conflict"}), "--strict"
    )
    assert (result.report["findings"], len(result.report["suppressed"])) == ([], 2)


def test_a_suppressed_fault_that_ends_a_launch_is_not_clean(suppress):
    arguments = [BUILD / "tests/check/twins/barrier_divergence", suppress({"kernel": "*"})]
    splits_a_warp = ["--", "barrier_under_guard"]
    result = check(*arguments, *splits_a_warp)
    assert (result.code, result.causes) == (3, ["suppressed-stop"])
    assert check(*arguments, "--allow-incomplete", *splits_a_warp).code == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_documented_file_is_read_however_it_is_saved(tmp_path, encoding):
    (text,) = re.findall(r"```jsonc\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
    (tmp_path / "known.json").write_text(text, encoding, newline="\r\n")
    result = check("--strict", "--suppressions", tmp_path / "known.json", *CURED)
    assert (result.code, len(result.report["suppressed"])) == (0, 1), result.stderr


def test_a_bad_file_is_refused_before_the_program_runs(suppress):
    result = check(RACE, suppress({"kind": "races"}))
    assert (result.code, result.stdout) == (2, "")
    assert '0.json: entry 1 has the kind "races"; expected one of race, ' in result.stderr


def test_max_conflicts_allows_exactly_that_many():
    assert check("--max-conflicts", "992", *CURED).code == 0
    result = check("--max-conflicts", "991", *CURED)
    assert (result.code, result.report["verdict"]) == (1, "errors")
    excess = result.report["findings"][0]
    assert excess["message"] == "the run has 992 bank conflicts, and --max-conflicts allows 991"
    assert (excess["severity"], excess["locations"][0]["line"]) == ("error", 18)
    assert check("--max-conflicts", "0", BUILD / "examples/transpose_padded").code == 0


def test_max_conflicts_sums_the_launches_and_counts_what_is_suppressed(suppress):
    options = ["--max-conflicts", "100", suppress({"kind": "bank-conflict"})]
    result = check(BUILD / "tests/check/advice/tiles", *options, "--", "2")
    assert (result.code, result.report["findings"][0]["count"]) == (1, 2 * 56)
