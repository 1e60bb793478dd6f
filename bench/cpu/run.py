"""Times smemkit's CPU backend beside NumPy, SciPy and the BLAS, after checking each result.

Prints a Markdown table. Exits with 1 if a result is wrong.
"""

import argparse
import json
import os
import platform
import re
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from importlib import metadata
from pathlib import Path

import numpy as np

from .cases import CASES, Case
from .driver import Array, Driver

ROUNDS = 3
# Long enough for several short calls, so that idle threads of the other side have gone to sleep.
ROUND_SECONDS = 0.05


@dataclass(frozen=True)
class Row:
    op: str
    dtype: str
    case: str
    peer: str
    smemkit_ms: float
    peer_ms: float
    speedup: float


def reference(case: Case, inputs: list[Array]) -> Array:
    """The peer's result, computed in float64 if it is a float."""
    if case.result_dtype().kind == "f" and case.op != "transpose":
        inputs = [array.astype(np.float64) for array in inputs]
    return case.run_peer(inputs, None)


def check(case: Case, who: str, got: Array, expected: Array) -> None:
    if got.dtype.kind == "f":
        # The second term is the reference's own error: NumPy and SciPy add in sequence.
        tolerance = (32 * float(np.finfo(got.dtype).eps) + 1e-10) * np.abs(expected).max()
        right = bool(np.abs(got - expected).max() <= tolerance)
    else:
        right = np.array_equal(got, expected)
    if not right:
        sys.exit(f"wrong result from {who}: {case.op} {case.dtype} {case.label()}")


def fastest_ms(call: Callable[[], object]) -> float:
    times: list[float] = []
    while sum(times) < ROUND_SECONDS:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1e3 * min(times)


def measure(case: Case, driver: Driver, rounds: int) -> Row:
    inputs = case.random_inputs(np.random.default_rng(0))
    expected = reference(case, inputs)
    out = np.zeros(expected.shape, case.result_dtype())
    ours = driver.bind(case.op, inputs, out, case.options)
    ours()
    check(case, "smemkit", out, expected)

    def theirs() -> None:
        case.run_peer(inputs, out)

    peer = "SciPy" if case.op in ("moving_average", "stencil") else "NumPy"
    peer_call: Callable[[], None] = theirs
    if case.op == "matmul":
        peer, peer_call = "BLAS", driver.bind("blas", inputs, out, case.options)
        out.fill(0)
        peer_call()
        check(case, peer, out, expected)

    times = [(fastest_ms(ours), fastest_ms(peer_call)) for _ in range(rounds)]
    our_ms, peer_ms = map(min, zip(*times, strict=True))
    return Row(case.op, case.dtype, case.label(), peer, our_ms, peer_ms, peer_ms / our_ms)


def machine() -> dict[str, object]:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {
        "processor": model[1] if model else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS"),
        "numpy": metadata.version("numpy"),
        "scipy": metadata.version("scipy"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--only", default="", help="run the rows that contain this text")
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="turns that each side takes")
    parser.add_argument("--json", type=Path, help="also write the results here")
    args = parser.parse_args()
    module = args.build.resolve() / "lib" / "libsmemkit_cpu_bench.so"
    if not module.is_file():
        parser.error(f"{module} is missing; build with -DSMEMKIT_BUILD_BENCHMARKS=ON")
    if args.rounds < 1:
        parser.error(f"--rounds is {args.rounds}; expected 1 or more")
    cases = [case for case in CASES if args.only in f"{case.op} {case.dtype} {case.label()}"]
    if not cases:
        parser.error(f"no row contains {args.only!r}")

    driver = Driver(module)
    print("| Op | Type | Case | smemkit ms | Peer | Peer ms | Speed-up |")
    print("|---|---|---|--:|---|--:|--:|")
    rows = []
    for case in cases:
        rows.append(row := measure(case, driver, args.rounds))
        print(
            f"| {row.op} | {row.dtype} | {row.case} | {row.smemkit_ms:.2f} | {row.peer} "
            f"| {row.peer_ms:.2f} | {row.speedup:.2f} |",
            flush=True,
        )
    if args.json:
        results = {"machine": machine(), "rows": [asdict(row) for row in rows]}
        args.json.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
