"""Reports lead with the user's line, group what has one cause, and fold libraries' warnings."""

import json
from pathlib import Path

import pytest
from checker import BUILD, check

HERE = Path(__file__).parent / "programs"
LIBRARY = "third_party/tiles/tiles.cuh"


def run(case, *options, cwd=HERE):
    return check(BUILD / "tests/check/report/layered", *options, "--", case, cwd=cwd)


def line(mark, file="layered.cu"):
    lines = (HERE / file).read_text().splitlines()
    return file, next(number for number, text in enumerate(lines, 1) if f"[{mark}]" in text)


def place(location):
    return location["file"], location["line"]


def test_each_access_is_at_the_users_line_and_has_its_own_chain(tmp_path):
    result = run("between_calls", "--sarif", tmp_path / "sarif")
    (race,) = result.report["findings"]
    accesses = {place(access): access for access in race["accesses"]}
    assert set(accesses) == {line("writes"), line("reads")}
    assert place(race["locations"][0]) == place(race["accesses"][0])
    chain = [place(each) for each in accesses[line("writes")]["chain"]]
    assert (len(chain), chain[4], chain[6]) == (7, line("store", LIBRARY), line("writes"))
    assert set(chain) <= {place(each) for each in race["locations"]}
    assert race["library"] == ""

    text = result.stderr.split("\n\n")[0]
    assert f"layered.cu:{line('writes')[1]} -> tiles.cuh:17 -> tiles.cuh:14" in text
    assert "(2 more) -> tiles.cuh:6" in text
    assert f"layered.cu:{line('reads')[1]} -> tiles.cuh:20 -> tiles.cuh:7" in text
    assert "between lines 9 and 10 of layered.cu" in text
    assert len(text.splitlines()) < 16

    (told,) = json.loads((tmp_path / "sarif").read_text())["runs"][0]["results"]
    assert [len(stack["frames"]) for stack in told["stacks"]] == [
        len(access["chain"]) for access in race["accesses"]
    ]


@pytest.mark.parametrize(
    ("options", "cwd"), [(["--own-code", "third_party"], HERE), ([], HERE / "third_party/tiles")]
)
def test_a_library_can_be_the_users_own(options, cwd):
    result = run("only_library_conflicts", *options, cwd=cwd)
    assert result.report["folded"] == []
    assert {Path(f["locations"][0]["file"]).name for f in result.report["findings"]} == {
        "tiles.cuh"
    }


def test_the_users_files_can_be_a_library():
    report = run("conflicts", "--library-code", "layered.cu").report
    assert (report["findings"], len(report["folded"])) == ([], 3)


def test_a_librarys_warnings_are_folded_and_counted_in_each_format(tmp_path):
    result = run("conflicts", "--sarif", tmp_path / "sarif", "--html", tmp_path / "page")
    assert [finding["variable"] for finding in result.report["findings"]] == ["mine"]
    assert [(f["variable"], f["library"]) for f in result.report["folded"]] == [
        ("own", "tiles")
    ] * 2
    remark = "folded 2 warnings in library code (2 in tiles); --library-warnings shows them"
    sarif = (tmp_path / "sarif").read_text()
    short = run("conflicts", "--format", "short").stderr
    for text in (result.stderr, short, sarif, (tmp_path / "page").read_text()):
        assert remark in text
        assert "reading `own`" not in text
    assert json.loads(sarif)["runs"][0]["properties"]["foldedCount"] == 2


def test_folded_warnings_fail_a_strict_check_only_when_shown():
    assert run("only_library_conflicts", "--strict").code == 0
    shown = run("only_library_conflicts", "--strict", "--library-warnings")
    assert (shown.code, shown.report["folded"]) == (1, [])
    assert [place(f["locations"][0]) for f in shown.report["findings"]] == [line("mirrors")] * 2


def test_an_error_in_a_librarys_kernel_is_shown_at_its_launch():
    result = run("library_kernel")
    (error,) = result.report["findings"]
    assert (result.code, error["library"]) == (1, "tiles")
    assert place(error["locations"][0]) == line("launches")
    assert error["kernel"].startswith("tiles::fill<std::integer_sequence<int, 0, 1, 2, ")
    for text in (result.stderr, run("library_kernel", "--format", "short").stderr):
        assert "kernel `tiles::fill<integer_sequence<...>>`" in text
        assert max(map(len, text.splitlines())) < 160


@pytest.mark.parametrize(
    "pattern", ["^tiles::fill<", r"fill.*798, 799>", r"<integer_s", "^_ZN5tiles"]
)
def test_kernel_matches_any_part_of_a_long_name(pattern):
    assert run("library_kernel", "--kernel", pattern).code == 1


@pytest.mark.parametrize(
    ("entry", "code"),
    [
        ({"kernel": "tiles::fill"}, 0),
        ({"kernel": "tiles::fill<*, 799> >"}, 0),
        ({"kernel": "tiles::fill<integer_sequence<...>>"}, 0),
        ({"kernel": "*5tiles4fill*"}, 0),
        ({"file": "third_party/*"}, 0),
        ({"kernel": "fill"}, 1),
        ({"file": "layered.cu"}, 1),
    ],
)
def test_suppressions_match_long_names_and_the_lines_that_ran(entry, code, tmp_path):
    (tmp_path / "known").write_text(json.dumps({"format": 1, "suppressions": [entry]}))
    assert run("library_kernel", "--suppressions", tmp_path / "known").code == code


def test_a_bad_warp_scan_is_one_error_over_all_its_lines_and_instances():
    result = run("warp_scan")
    (race,) = result.report["findings"]
    lines = set(range(line("scan starts")[1], line("scan ends")[1] + 1))
    assert lines <= {location["line"] for location in race["locations"]}
    assert len(race["grouped"]) > 40
    assert {each["kernel"] for each in race["grouped"]} == {
        "warp_scan<int>",
        "warp_scan<unsigned int>",
    }
    assert result.stderr.endswith("smemkit: 1 error in 2 launches\n")
    short = run("warp_scan", "--format", "short").stderr
    assert short.count(": error: ") == 1
    assert all(f"layered.cu:{number}: " in short for number in lines)


def test_two_missing_barriers_around_the_same_helpers_stay_two_errors():
    findings = run("two_causes").report["findings"]
    assert [(finding["kind"], finding["grouped"]) for finding in findings] == [("race", [])] * 2
