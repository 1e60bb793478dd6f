"""These tests run with the Python that has the frameworks: see `scripts/test --frameworks`."""

import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "check"))  # for checker.py
pytest.register_assert_rewrite("harness")
