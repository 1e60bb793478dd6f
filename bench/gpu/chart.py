"""Draws the benchmark's JSON as a bar chart: python chart.py RESULTS.json CHART.svg"""

import json
import sys
from pathlib import Path
from xml.sax.saxutils import escape

LABEL_WIDTH = 430
COPY_WIDTH = 360
ROW_HEIGHT = 17
TOP = 44
LONGEST_SHARE = 1.15


def shares(results: Path) -> tuple[str, list[tuple[str, float]]]:
    """The GPU's name, and each memory-bound case's speed as a share of a device copy."""
    report = json.loads(results.read_text(encoding="utf-8"))
    rows = []
    for row in report["rows"]:
        rates = {timing["name"]: timing["rate"] for timing in row["timings"]}
        if "copy" in rates and not row["group"].startswith("other"):
            rows.append((f"{row['group']} {row['name']}", rates["smemkit"] / rates["copy"]))
    return report["gpu"], rows


def draw(gpu: str, rows: list[tuple[str, float]]) -> str:
    width = LABEL_WIDTH + round(COPY_WIDTH * LONGEST_SHARE) + 50
    height = TOP + ROW_HEIGHT * len(rows) + 10
    copy_x = LABEL_WIDTH + COPY_WIDTH
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="11.5" fill="#222">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="20" font-size="14" font-weight="bold">'
        f"Speed as a share of a device copy, {escape(gpu)}</text>",
        f'<path d="M{copy_x} {TOP - 6}V{height - 6}" stroke="#888" stroke-dasharray="3"/>',
        f'<text x="{copy_x}" y="{TOP - 10}" text-anchor="middle">copy</text>',
    ]
    for index, (label, share) in enumerate(rows):
        y = TOP + index * ROW_HEIGHT
        length = round(COPY_WIDTH * min(share, LONGEST_SHARE))
        is_cut = share > LONGEST_SHARE
        tip = "l8 6l-8 6" if is_cut else "v12"
        parts += [
            f'<text x="{LABEL_WIDTH - 8}" y="{y + 10}" text-anchor="end">{escape(label)}</text>',
            f'<path d="M{LABEL_WIDTH} {y}h{length}{tip}H{LABEL_WIDTH}z" fill="#2f6fb0"/>',
            f'<text x="{LABEL_WIDTH + length - 4}" y="{y + 10}" text-anchor="end" fill="white">'
            f"{share:.2f}</text>",
        ]
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    Path(sys.argv[2]).write_text(draw(*shares(Path(sys.argv[1]))), encoding="utf-8")


if __name__ == "__main__":
    main()
