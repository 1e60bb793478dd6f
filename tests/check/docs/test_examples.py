"""Each example does under the checker what the tutorial says it does."""

import pytest
from checker import BUILD, ROOT, check

FAULTS = {
    "divergent_barrier": "barrier-divergence",
    "missing_wait": "race",
    "tile_lifetime": "uninitialized",
    "transpose_race": "race",
    "two_blocks": "race",
}
CORRECT = sorted({source.stem for source in ROOT.glob("examples/*.cu")} - FAULTS.keys())


def run(name, *arguments):
    return check(BUILD / "examples" / name, *arguments)


def by_launch(result, group, counter):
    return [launch[group][counter] for launch in result.report["launches"]]


@pytest.mark.parametrize("name", CORRECT)
def test_correct_examples_give_right_results_and_no_findings(name):
    result = run(name, "--strict", "--", *(["quick"] if name == "memory_latency" else []))
    assert result.code == 0, result.stderr


@pytest.mark.parametrize(("name", "kind"), FAULTS.items())
def test_faults_are_caught_and_cured(name, kind):
    assert kind in run(name).errors
    cured = run(name, "--", "cured")
    assert (cured.code, "(right)" in cured.stdout) == (0, True), cured.stderr


def test_trace_follows_each_of_eight_values():
    result = run("sum_of_eight", "--trace")
    before, after = result.stderr.split("barrier: 8 threads")
    for i in range(8):
        assert f"[{i}] = {10 * (i + 1)} into shared tile[{i}]" in before
        assert f"thread 0 reads shared tile[{i}] = {10 * (i + 1)}" in after
    assert "[0] = 360" in after


def test_tiling_the_average_halves_its_global_loads():
    result = run("average")
    assert by_launch(result, "global_load", "elements") == [24, 8 + 4]
    assert by_launch(result, "shared_load", "elements") == [0, 24]


def test_tiling_the_matmul_divides_its_global_loads_by_sixteen():
    assert by_launch(run("matmul"), "global_load", "elements") == [2 * 64**3, 2 * 64**3 // 16]


def test_padding_removes_the_transposes_conflicts():
    assert by_launch(run("transpose_race", "--", "cured"), "shared_load", "conflicts") == [31 * 32]
    assert by_launch(run("transpose_padded"), "shared_load", "conflicts") == [0]
