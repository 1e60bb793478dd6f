"""Runs the built `smemkit check` for the tests. CTest names the build folder."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SMEMKIT_BUILD_DIR", ROOT / "build"))
TOOL = BUILD / "bin/smemkit"
BEHAVIOURS = BUILD / "tests/check/driver/behaviours"
PATIENCE_SECONDS = 300


@dataclass
class Result:
    code: int
    stdout: str
    stderr: str
    report: dict | None

    @property
    def errors(self):
        return {f["kind"] for f in self.report["findings"] if f["severity"] == "error"}

    @property
    def causes(self):
        return [reason["cause"] for reason in self.report["incomplete"]]


def check(*arguments, cwd=ROOT, env=None, stdin="", tool=TOOL):
    """Also asserts that the run leaves nothing in its temporary folder."""
    with tempfile.TemporaryDirectory() as folder:
        report, scratch = Path(folder, "report.json"), Path(folder, "scratch")
        scratch.mkdir()
        process = subprocess.run(
            [tool, "check", "--json", report, *arguments],
            cwd=cwd,
            env={**os.environ, "TMPDIR": str(scratch), **(env or {})},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE_SECONDS,
            check=False,
        )
        assert list(scratch.iterdir()) == []
        parsed = json.loads(report.read_bytes()) if report.exists() else None
    return Result(process.returncode, process.stdout, process.stderr, parsed)
