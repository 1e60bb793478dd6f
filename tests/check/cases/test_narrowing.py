"""Skipped work is named, is never called clean, and causes no false alarm."""

import pytest
from checker import BUILD, check

STAGES = BUILD / "tests/check/cases/stages"


def kernels(result):
    return [launch["kernel"] for launch in result.report["launches"]]


def test_the_whole_program_is_clean():
    assert check(STAGES).code == 0
    assert check(STAGES, "--sample-blocks", "50", "--kernel", ".", "--max-launches", "6").code == 0


@pytest.mark.parametrize(
    "options",
    [
        "--sample-blocks 1",
        "--sample-blocks 2",
        "--sample-blocks 7",
        "--sample-blocks 49",
        "--kernel scatter",
        "--kernel count|make",
        "--kernel rotate --sample-blocks 3",
        "--max-launches 2",
    ],
)
def test_skipped_work_is_incomplete_and_no_error(options):
    result = check(STAGES, *options.split())
    assert (result.code, result.report["verdict"]) == (3, "incomplete"), result.stderr
    assert set(result.causes) == {"skipped"}
    allowed = check(STAGES, "--allow-incomplete", *options.split())
    assert (allowed.code, allowed.report["verdict"]) == (0, "incomplete")


@pytest.mark.parametrize("name", ["cub_algorithms", "thrust_algorithms", "synchronisation"])
@pytest.mark.parametrize("blocks", ["1", "3"])
def test_sampled_library_code_raises_no_alarm(name, blocks):
    result = check(STAGES.with_name(name), "--sample-blocks", blocks, "--allow-incomplete")
    assert (result.code, result.report["verdict"]) == (0, "incomplete"), result.stderr


def test_a_sample_counts_only_its_blocks_and_says_so():
    result = check(STAGES, "--sample-blocks", "7")
    assert result.report["launches"][0]["global_store"]["elements"] == 7 * 64
    assert "kernel `make_places` ran 7 of its 50 blocks" in result.stderr
    assert "kernel `chain` was stopped where it waits for blocks that were skipped" in result.stderr


def test_what_is_withheld_is_listed():
    result = check(STAGES, "--sample-blocks", "7")
    assert "withheld, as it may follow from that: unordered writes" in result.stderr
    assert "a size from skipped work: out-of-bounds write" in result.stderr


@pytest.mark.parametrize("options", ["--sample-blocks 2", "--kernel ^rot"])
def test_a_fault_in_the_last_block_is_still_found(options):
    result = check(STAGES, *options.split(), "--", "race")
    assert (result.code, result.report["verdict"]) == (1, "errors")
    assert "race" in result.errors
    assert {f["kernel"] for f in result.report["findings"] if f["severity"] == "error"} == {
        "rotate"
    }


def test_launches_are_counted_after_the_filter():
    result = check(STAGES, "--kernel", "chain|rotate|scatter", "--max-launches", "2")
    assert kernels(result) == ["scatter", "chain"]


def test_a_filter_that_matches_nothing_cannot_be_allowed():
    result = check(STAGES, "--kernel", "absent", "--allow-incomplete")
    assert result.code == 3
    assert "no launch matched --kernel" in result.stderr
