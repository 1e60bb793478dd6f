"""Runs a built fuzzer from its seeds: a short, seeded run, or a random one for some minutes.

An input that fails is saved in the working folder; give it to the fuzzer to see the failure again.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from seeds import SEEDS

SHORT_RUN = ["-seed=1", "-runs=20000"]
LIMITS = ["-max_len=4096", "-timeout=60", "-malloc_limit_mb=256"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parser", choices=SEEDS)
    parser.add_argument("--minutes", type=int)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    arguments = parser.parse_args()
    length = [f"-max_total_time={60 * arguments.minutes}"] if arguments.minutes else SHORT_RUN
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(SEEDS[arguments.parser]):
            Path(corpus, str(number)).write_bytes(seed)
        fuzzer = arguments.build / f"tests/fuzz/{arguments.parser}_fuzzer"
        sys.exit(subprocess.run([fuzzer, corpus, *length, *LIMITS], check=False).returncode)


if __name__ == "__main__":
    main()
