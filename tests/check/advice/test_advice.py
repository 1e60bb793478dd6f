"""Does to the source what the advice says, runs it again, and expects the counts it foretold."""

import re
from pathlib import Path

import pytest
from checker import BUILD, check

SOURCE = Path(__file__).with_name("tiles.cu").read_text()
PROGRAM = BUILD / "tests/check/advice/tiles"
KERNEL = re.compile(r"__global__ void (\w+).*?\n}\n", re.DOTALL)
ACCESS = re.compile(r"tile\[([^]]+)\]\[([^]]+)\](?=[^;]*;)")
FORETOLD = r": (\d+) wavefronts? and (\d+) conflicts?, for (\w+) more bytes"
WITHOUT_ADVICE = {"tree", "scattered"}


@pytest.fixture(scope="module")
def before():
    return check(PROGRAM, "--jobs", "1")


def conflicts_of(result, kernel):
    findings = result.report["findings"]
    return [f for f in findings if (f["kind"], f["kernel"]) == ("bank-conflict", kernel)]


def advice_for(result, kernel):
    (advice,) = [each for each in result.report["advice"] if each["kernel"] == kernel]
    return advice


def counts(result, kernel):
    """Wavefronts, conflicts and bytes."""
    launches = [launch for launch in result.report["launches"] if launch["kernel"] == kernel]
    groups = [launch[group] for launch in launches for group in ("shared_load", "shared_store")]
    totals = [sum(group[name] for group in groups) for name in ("wavefronts", "conflicts")]
    return (*totals, launches[0]["shared_bytes"])


def pad(code, words):
    return code.replace(f"][{words[1]}];", f"][{words[2]}];", 1)


def swizzle(code, words):
    def moved(access):
        column = words[1].replace("row", f"({access[1]})").replace("col", f"({access[2]})")
        return f"tile[{access[1]}][{column}]"

    declaration, end, body = code.partition(";\n")
    return declaration + end + ACCESS.sub(moved, body)


@pytest.mark.parametrize(
    ("rewrite", "wording", "impossible"),
    [
        (pad, r"pad each row from (\d+) to (\d+) elements", {"no_room"}),
        (swizzle, r"swizzle `\[row\]\[col\]` to `\[row\]\[(.*)\]`", {"fragments"}),
    ],
    ids=["padding", "swizzle"],
)
def test_following_the_advice_gives_the_counts_it_foretold(
    before, tmp_path, rewrite, wording, impossible
):
    foretold = {}

    def follow(kernel):
        code, name = kernel[0], kernel[1]
        words = re.search(wording + FORETOLD, "\n".join(conflicts_of(before, name)[0]["help"]))
        assert (words is None) == (name in WITHOUT_ADVICE | impossible), (name, before.stderr)
        if words is None:
            return code
        wavefronts, conflicts, extra = (
            int(word.replace("no", "0")) for word in words.groups()[-3:]
        )
        foretold[name] = (wavefronts, conflicts, counts(before, name)[2] + extra)
        assert wavefronts < counts(before, name)[0]
        return rewrite(code, words)

    (tmp_path / "tiles.cu").write_text(KERNEL.sub(follow, SOURCE))
    after = check(tmp_path / "tiles.cu")
    assert (after.code, after.stdout) == (0, before.stdout), after.stderr
    assert {name: counts(after, name) for name in foretold} == foretold


def test_the_counts_before_are_those_of_every_launch(before):
    for name in set(KERNEL.findall(SOURCE)) - WITHOUT_ADVICE:
        advice = advice_for(before, name)
        listed = (advice["wavefronts"], advice["conflicts"], advice["size_bytes"])
        assert listed == counts(before, name), name
        costs = [(layout["wavefronts"], layout["extra_bytes"]) for layout in advice["layouts"]]
        assert costs == sorted(costs), name


def test_a_16_wide_tile_is_padded_by_two_not_one(before):
    advice = advice_for(before, "floats_16")
    assert (advice["row_bytes"], advice["conflicts"]) == (64, 896)
    assert advice["layouts"] == [
        {"kind": "swizzle", "rows_per_step": 1, "steps": 16, "step_bytes": 4}
        | {"wavefronts": 256, "conflicts": 0, "extra_bytes": 0},
        {"kind": "padding", "padding_bytes": 8}
        | {"wavefronts": 384, "conflicts": 128, "extra_bytes": 128},
    ]


@pytest.mark.parametrize(
    ("kernel", "padding_bytes"),
    [
        ("doubles", 8),
        ("halves", 4),
        ("merged_loads", 4),
        ("merged_broadcasts", 16),
        ("fragments", 16),
    ],
)
def test_the_best_padding(before, kernel, padding_bytes):
    layouts = advice_for(before, kernel)["layouts"]
    assert [each["padding_bytes"] for each in layouts if each["kind"] == "padding"] == [
        padding_bytes
    ]


@pytest.mark.parametrize(
    ("kernel", "reason"),
    [("tree", "show no row length"), ("scattered", "could not all be recorded")],
)
def test_without_a_row_it_only_says_what_was_seen(before, kernel, reason):
    assert conflicts_of(before, kernel)
    for finding in conflicts_of(before, kernel):
        assert finding["help"] == []
        assert reason in finding["notes"][-1]


def test_the_advice_is_the_same_on_any_number_of_threads(before):
    assert check(PROGRAM, "--jobs", "3").report == before.report
