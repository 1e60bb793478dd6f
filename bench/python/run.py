"""Times smemkit beside PyTorch and CuPy on a GPU, and what Python and streaming add.

Run it from the repository's root as `python -m bench.python.run`. Exits with 1 if results differ.
"""

import argparse
import json
import re
import sys
from pathlib import Path
from typing import Any

import cupy
import smemkit
import torch

from . import overheads, peers
from .cases import cases


def show(name: str, milliseconds: dict[str, float]) -> None:
    times = "  ".join(f"{who} {time:.4g}" for who, time in milliseconds.items())
    print(f"{name:<56} {times} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--filter", default="", help="only the jobs that match this expression")
    parser.add_argument("--only", choices=["peers", "overheads"], help="run one of the two parts")
    parser.add_argument("--native", type=Path, help="smemkit-bench, to compare large calls with")
    parser.add_argument("--json", type=Path, help="also write the results to this file")
    options = parser.parse_args()
    if not torch.cuda.is_available():
        parser.error("PyTorch sees no GPU")
    if options.native and not options.native.is_file():
        parser.error(f"--native is {options.native}, which is not a file")

    report: dict[str, Any] = {
        "gpu": torch.cuda.get_device_name(),
        "versions": {
            "smemkit": smemkit.__version__,
            "PyTorch": torch.__version__,
            "CuPy": cupy.__version__,
        },
        "overheads": [],
        "peers": [],
        "failures": [],
    }

    def record(part: str, row: Any) -> None:
        report[part].append(row)
        if options.json:
            options.json.write_text(json.dumps(report, indent=1) + "\n", encoding="utf-8")

    if options.only != "peers":
        parts = [overheads.tiny_calls(), overheads.streamed_average()]
        if options.native:
            parts.append(overheads.large_calls(options.native.resolve()))
        for name, times in (row for part in parts for row in part):
            show(name, times)
            record("overheads", {"name": name, "ms": times})
    for case in cases():
        if options.only == "overheads" or not re.search(options.filter, f"{case.op} {case.name}"):
            continue
        try:
            times = peers.measure(case)
        except ArithmeticError as error:
            print(f"NOT TIMED: {error}", flush=True)
            record("failures", str(error))
        else:
            show(f"{case.op} {case.name}", times)
            record("peers", {"op": case.op, "name": case.name, "ms": times})
    sys.exit(1 if report["failures"] else 0)


if __name__ == "__main__":
    main()
