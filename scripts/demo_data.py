"""Writes the arrays that scripts/demo works on, and compares its large result with NumPy's."""

import argparse
import sys
from pathlib import Path

import numpy as np

SAMPLES = 1 << 24
WINDOW = 31


def write(folder: Path) -> None:
    plate = np.zeros((7, 7))
    plate[3, 3] = 512
    noise = np.random.default_rng(0).standard_normal(SAMPLES, dtype=np.float32)
    arrays = {
        "a": np.arange(1, 7).reshape(2, 3),
        "b": np.array([[1, 0], [0, 1], [1, 1]]),
        "row": np.array([10, 20, 30]),
        "prices": np.array([10, 14, np.nan, 11, 9, np.nan, 12]),
        "plate": plate,
        "heat": np.array([[0, 1, 0], [1, 4, 1], [0, 1, 0]]) / 8,
        "signal": np.linspace(0, 1, SAMPLES, dtype=np.float32) + noise,
    }
    for name, array in arrays.items():
        np.save(folder / name, array.astype(np.float32))


def compare(folder: Path) -> None:
    signal, smooth = np.load(folder / "signal.npy"), np.load(folder / "smooth.npy")
    padded = np.pad(signal.astype(np.float64), WINDOW // 2, mode="symmetric")
    error = np.abs(smooth - np.convolve(padded, np.ones(WINDOW) / WINDOW, mode="valid")).max()
    with np.printoptions(precision=2, suppress=True):
        print(f"before: {signal}\nafter:  {smooth}")
    print(f"largest difference from NumPy in float64: {error:.1e}")
    if not error < 1e-5:
        sys.exit("that is more than float32 rounding explains")


def main() -> None:
    actions = {"write": write, "compare": compare}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=actions)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    actions[arguments.action](arguments.folder)


if __name__ == "__main__":
    main()
