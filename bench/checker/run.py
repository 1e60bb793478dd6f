"""Measures the checker's speed and memory with every check on, and compares it with Oclgrind.

Needs nvcc, and `oclgrind-kernel` (Debian's oclgrind package) for the comparison.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
SIZES = {"matmul": 768, "transpose": 4096, "scan": 2048, "sum": 4096, "histogram": 2048}
COMPARED_SIZE = 256


@dataclass(order=True)
class Measurement:
    launch_seconds: float
    total_seconds: float  # of the whole `smemkit check PROGRAM`
    instructions: int
    allocated_bytes: int
    peak_bytes: int


def check_once(tool: Path, program: Path, name: str, size: int, jobs: int) -> Measurement:
    report = program.with_name("report.json")
    command = [str(tool), "check", str(program), f"--json={report}", f"--jobs={jobs}"]
    start = time.perf_counter()
    with subprocess.Popen(
        [*command, "--", name, str(size)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
        total = time.perf_counter() - start
        output = process.communicate()[0].split()
    if status != 0:
        raise SystemExit(f"`{' '.join(command)} -- {name} {size}` did not come out clean")
    instructions = json.loads(report.read_text())["launches"][0]["instructions"]
    return Measurement(float(output[1]), total, instructions, int(output[0]), usage.ru_maxrss << 10)


def oclgrind_seconds(folder: Path, size: int) -> float:
    buffer = f"<size={4 * size * size} float fill=0>\n"
    shutil.copy(HERE / "matmul.cl", folder)
    (folder / "matmul.sim").write_text(
        f"matmul.cl\nmatmul\n{size} {size} 1\n16 16 1\n{3 * buffer}<size=4 int>\n{size}\n"
    )
    command = ["oclgrind-kernel", "--data-races", "--num-threads", "1", "matmul.sim"]
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", type=Path, default=HERE.parents[1] / "build/bin/smemkit")
    parser.add_argument("--repeats", type=int, default=5, help="the median is reported")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "workloads")
        flags = ["-O2", "-lineinfo", "-cudart=shared", "-arch=sm_90"]
        subprocess.run(["nvcc", *flags, HERE / "workloads.cu", "-o", program], check=True)

        def measure(name: str, size: int, jobs: int) -> Measurement:
            repeats = range(arguments.repeats)
            runs = sorted(check_once(arguments.tool, program, name, size, jobs) for _ in repeats)
            return runs[len(runs) // 2]

        print("kernel      size  one core (s)  M instructions/s  two cores  device MB  peak MB")
        for name, size in SIZES.items():
            one, two = (measure(name, size, jobs) for jobs in (1, 2))
            peak_bytes = max(one.peak_bytes, two.peak_bytes)
            print(
                f"{name:10} {size:5} {one.launch_seconds:13.3f}"
                f" {one.instructions / one.launch_seconds / 1e6:17.0f}"
                f" {one.launch_seconds / two.launch_seconds:9.2f}x"
                f" {one.allocated_bytes / 1e6:10.0f} {peak_bytes / 1e6:8.0f}"
            )
        if shutil.which("oclgrind-kernel") is None:
            print("Oclgrind is not installed, so there is no comparison.")
            return
        ours = measure("matmul", COMPARED_SIZE, 1).total_seconds
        # A run of one work-group tells how long Oclgrind takes to start and to compile.
        theirs = oclgrind_seconds(Path(folder), COMPARED_SIZE) - oclgrind_seconds(Path(folder), 16)
        print(
            f"matmul {COMPARED_SIZE} on one core: smemkit check {ours:.3f} s,"
            f" Oclgrind --data-races {theirs:.1f} s, {theirs / ours:.0f}x"
        )


if __name__ == "__main__":
    main()
