"""Runs files of cases under `smemkit check -- pytest`, many in a process: imports are slow.

A case is a test in kernels/. It passes on a GPU, unless it has planted faults: each is a line that
ends in `# fault: KIND`, above the test that shows it and below the test before.
"""

import ast
import os
import re
import shutil
import sys
import sysconfig
import tempfile
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import checker

HERE = Path(__file__).resolve().parent
checker.PATIENCE_SECONDS = 1500  # Compiling a PyTorch extension can take minutes.
# Nothing is cached from one test run to the next.
_CACHE = tempfile.TemporaryDirectory(prefix="smemkit-cache-")


def check(*arguments, env=None, cwd=HERE):
    """`smemkit check`, with this Python as `python3`."""
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = {"PATH": path, "XDG_CACHE_HOME": _CACHE.name, "TMPDIR": _CACHE.name}
    # For a toolkit without the headers of cuBLAS and its kin, which PyTorch's headers include.
    environment["CPLUS_INCLUDE_PATH"] = f"{sysconfig.get_path('purelib')}/nvidia/cu13/include"
    environment["NVCC"] = shutil.which("nvcc")  # CuPy does not look on the PATH.
    return checker.check(*arguments, cwd=cwd, env=environment | (env or {}))


def lines_of(finding, file):
    """The lines in `file` that a finding points at, or that lead there."""
    return {place["line"] for place in finding["locations"] if place["file"] == file}


@dataclass(frozen=True)
class Case:
    file: str  # "kernels/triton_rows.py"
    name: str
    faults: tuple  # of (kind, line)

    def __str__(self):
        return f"{Path(self.file).stem}::{self.name}"


def cases_in(*files):
    cases = []
    for file in files:
        text = (HERE / file).read_text()
        lines, start = text.splitlines(), 0
        for node in ast.parse(text).body:
            if isinstance(node, ast.FunctionDef) and node.name.startswith("test_"):
                marks = (
                    (re.search(r"# fault: ([a-z-]+)$", lines[index]), index + 1)
                    for index in range(start, node.end_lineno)
                )
                faults = tuple((mark[1], line) for mark, line in marks if mark)
                cases.append(Case(file, node.name, faults))
                start = node.end_lineno
    return cases


class Run:
    def __init__(self, *files, options=()):
        with tempfile.TemporaryDirectory() as folder:
            results = Path(folder, "results.xml")
            pytest = ["pytest", "-q", "-p", "no:cacheprovider", "--rootdir", ".", "--tb=short"]
            self.result = check(*options, "--", *pytest, "--junit-xml", results, *files)
            assert results.exists(), self.result.stdout + self.result.stderr
            self._outcomes = list(ElementTree.parse(results).iter("testcase"))
        self.report = self.result.report

    def findings(self, name):
        """Those that the case of that name showed."""
        pattern = re.compile(rf".*::{name}(\[.*)?")
        return [
            finding
            for finding in self.report["findings"]
            if any(map(pattern.fullmatch, finding["tests"]))
        ]

    def names_in_errors(self, name):
        """The kernel and the array of each error that the case of that name showed."""
        errors = [each for each in self.findings(name) if each["severity"] == "error"]
        return {(each["kernel"], each["variable"]) for each in errors}

    def verify(self, case):
        """A correct case passes with no error. A faulty one shows its faults, and no other."""
        outcomes = [
            outcome
            for outcome in self._outcomes
            if outcome.get("name").partition("[")[0] == case.name
            and outcome.get("classname").endswith(Path(case.file).stem)
        ]
        assert outcomes, self.result.stdout
        findings = [
            finding
            for finding in self.findings(case.name)
            if any(test.startswith(f"{case.file}::") for test in finding["tests"])
        ]
        errors = {finding["kind"] for finding in findings if finding["severity"] == "error"}
        assert errors <= {kind for kind, _ in case.faults}, findings
        if not case.faults:
            assert [problem.text for outcome in outcomes for problem in outcome] == []
        for kind, line in case.faults:
            of_kind = [finding for finding in findings if finding["kind"] == kind]
            assert any(line in lines_of(finding, case.file) for finding in of_kind), findings
