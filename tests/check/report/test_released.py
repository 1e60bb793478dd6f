"""Version 0.1.0 read and wrote the files in released/. They must keep their meaning."""

import json
from pathlib import Path

from checker import BUILD, check

RELEASED = Path(__file__).parent / "released"
PROSE = {"message", "notes", "help", "label"}


def assert_extends(new, old):
    """Fields may be added and sentences reworded; the rest stays."""
    if isinstance(old, dict):
        for field, value in old.items():
            assert type(new[field]) is type(value), field
            if field not in PROSE:
                assert_extends(new[field], value)
    elif isinstance(old, list):
        for new_item, old_item in zip(new, old, strict=True):
            assert_extends(new_item, old_item)
    else:
        assert new == old


def test_a_released_suppression_file_gives_the_released_report():
    suppressions = RELEASED / "suppressions.json"
    result = check(BUILD / "examples/transpose_race", "--suppressions", suppressions)
    assert_extends(result.report, json.loads((RELEASED / "report.json").read_text()))
