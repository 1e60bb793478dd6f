"""Times smemkit's CPU backend beside its fastest peer, after checking each result.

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
from .operator_cases import OPERATOR_CASES

ROUNDS = 3
# Long enough for several short calls, so that idle threads of the other side have gone to sleep.
ROUND_SECONDS = 0.05

Clock = Callable[[], float]


@dataclass(frozen=True)
class Row:
    op: str
    dtype: str
    case: str
    peer: str
    smemkit_ms: float
    peer_ms: float
    speedup: float


def check(case: Case, who: str, got: Array, expected: Array) -> None:
    if got.dtype.kind == "f":
        # The second term is the reference's own error: NumPy and SciPy add in sequence.
        tolerance = (32 * float(np.finfo(got.dtype).eps) + 1e-10) * np.nanmax(np.abs(expected))
        right = np.allclose(got, expected, rtol=0, atol=tolerance, equal_nan=True)
    else:
        right = np.array_equal(got, expected)
    if not right:
        sys.exit(f"wrong result from {who}: {case.op} {case.dtype} {case.label()}")


def fastest_ms(call: Callable[[], object], clock: Clock) -> float:
    times: list[float] = []
    while sum(times) < ROUND_SECONDS:
        start = clock()
        call()
        times.append(clock() - start)
    return 1e3 * min(times)


def measure(case: Case, driver: Driver, rounds: int, clock: Clock) -> Row:
    inputs = case.random_inputs(np.random.default_rng(0))
    expected = case.reference(inputs)
    out = np.zeros(expected.shape, case.result_dtype())
    ours = driver.bind(case.op, inputs, out, case.options)
    ours()
    check(case, "smemkit", out, expected)

    peers = case.peers(inputs, out)
    if case.op == "matmul":
        peers = {"BLAS": driver.bind("blas", inputs, out, case.options)}
        out.fill(0)
        peers["BLAS"]()
        check(case, "BLAS", out, expected)

    first_times = [(fastest_ms(call, clock), name) for name, call in peers.items()]
    peer_ms, peer = min(first_times)
    our_ms = fastest_ms(ours, clock)
    for _ in range(rounds - 1):
        peer_ms = min(peer_ms, fastest_ms(peers[peer], clock))
        our_ms = min(our_ms, fastest_ms(ours, clock))
    return Row(case.op, case.dtype, case.label(), peer, our_ms, peer_ms, peer_ms / our_ms)


def machine() -> dict[str, object]:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {
        "processor": model[1] if model else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS"),
        **{name: metadata.version(name) for name in ("numpy", "scipy", "pandas", "bottleneck")},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--only", default="", help="run the rows that contain this text")
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="turns that each side takes")
    parser.add_argument(
        "--cpu-time",
        action="store_true",
        help="count processor time, which other programs disturb less",
    )
    parser.add_argument("--json", type=Path, help="also write the results here")
    args = parser.parse_args()
    module = args.build.resolve() / "lib" / "libsmemkit_cpu_bench.so"
    if not module.is_file():
        parser.error(f"{module} is missing; build with -DSMEMKIT_BUILD_BENCHMARKS=ON")
    if args.rounds < 1:
        parser.error(f"--rounds is {args.rounds}; expected 1 or more")
    cases = [
        case
        for case in (*CASES, *OPERATOR_CASES)
        if args.only in f"{case.op} {case.dtype} {case.label()}"
    ]
    if not cases:
        parser.error(f"no row contains {args.only!r}")

    driver = Driver(module)
    clock = time.process_time if args.cpu_time else time.perf_counter
    print("| Op | Type | Case | smemkit ms | Peer | Peer ms | Speed-up |")
    print("|---|---|---|--:|---|--:|--:|")
    rows = []
    for case in cases:
        rows.append(row := measure(case, driver, args.rounds, clock))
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
