"""--format short and --sarif tell the same findings as the JSON report."""

import json
import shutil
from urllib.parse import unquote, urljoin

import pytest
from checker import BEHAVIOURS, BUILD, ROOT, check

RACE = BUILD / "examples/transpose_race"


def test_short_format():
    assert check(RACE, "--format", "short").stderr.splitlines() == [
        "examples/transpose_race.cu:9: error: "
        "unordered write and read of `tile` in kernel `transpose` [race]",
        "examples/transpose_race.cu:10: note: read by thread (1,0,0), warp 0",
        "examples/transpose_race.cu:10: warning: "
        "32-way bank conflict reading `tile` in kernel `transpose` [bank-conflict]",
        "smemkit: 1 error and 1 warning in 1 launch; the program returned 1",
    ]


def test_short_format_tells_why_a_check_is_incomplete():
    assert check("true", "--format", "short").stderr.splitlines()[0] == (
        "smemkit: warning: incomplete: "
        "the program launched no kernel, so nothing was checked [no-launch]"
    )


@pytest.fixture
def sarif(tmp_path):
    def run(*arguments, **keywords):
        result = check("--sarif", tmp_path / "out.sarif", *arguments, **keywords)
        log = json.loads((tmp_path / "out.sarif").read_bytes())
        assert log["version"] == "2.1.0"
        (only_run,) = log["runs"]
        return result, only_run

    return run


def place(run, location):
    physical = location["physicalLocation"]
    artifact = physical["artifactLocation"]
    base = run["originalUriBaseIds"].get(artifact.get("uriBaseId"), {"uri": ""})["uri"]
    return unquote(urljoin(base, artifact["uri"])), physical["region"]["startLine"]


@pytest.mark.parametrize("folder", [ROOT, ROOT / "docs"], ids=["relative", "absolute"])
def test_sarif_holds_each_finding(sarif, folder):
    result, run = sarif(RACE, cwd=folder)
    assert len(run["results"]) == 2
    assert run["invocations"][0]["executionSuccessful"]
    for told, finding in zip(run["results"], result.report["findings"], strict=True):
        rule = run["tool"]["driver"]["rules"][told["ruleIndex"]]
        assert told["ruleId"] == rule["id"] == finding["kind"]
        assert told["level"] == rule["defaultConfiguration"]["level"] == finding["severity"]
        for sentence in [finding["message"], *finding["notes"], *finding["help"]]:
            assert sentence in told["message"]["text"]
        assert [place(run, each) for each in told["locations"] + told["relatedLocations"]] == [
            (f"file://{folder / each['file']}", each["line"]) for each in finding["locations"]
        ]


def test_each_sarif_rule_has_its_page(sarif):
    rules = sarif(RACE)[1]["tool"]["driver"]["rules"]
    assert {rule["id"] for rule in rules} <= {page.stem for page in ROOT.glob("docs/rules/*.md")}


def test_sarif_encodes_an_unusual_path(sarif, tmp_path):
    shutil.copy(ROOT / "examples/transpose_race.cu", tmp_path / "a:b ü#1%.cu")
    _, run = sarif("a:b ü#1%.cu", "-I", ROOT / "examples", cwd=tmp_path)
    artifact = run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]
    assert artifact["uri"] == "a%3Ab%20%C3%BC%231%25.cu"


def test_sarif_of_an_incomplete_run_says_so_and_keeps_its_results(sarif):
    _, run = sarif(BEHAVIOURS, "--max-launches", "1", "--", "scatter", "fill")
    (invocation,) = run["invocations"]
    assert (invocation["executionSuccessful"], invocation["exitCode"]) == (True, 3)
    assert invocation["toolExecutionNotifications"][0]["descriptor"]["id"] == "skipped"
    assert (run["properties"]["verdict"], len(run["results"])) == ("incomplete", 1)


def test_sarif_places_a_finding_that_has_no_line(sarif):
    program = BEHAVIOURS.with_name("without_lines")
    _, run = sarif(program)
    assert place(run, run["results"][0]["locations"][0]) == (f"file://{program}", 1)


def test_sarif_only_counts_what_is_suppressed(sarif, tmp_path):
    (tmp_path / "known").write_text('{"format": 1, "suppressions": [{"kernel": "*"}]}')
    _, run = sarif(RACE, "--suppressions", tmp_path / "known")
    assert (run["results"], run["properties"]["suppressedCount"]) == ([], 2)
