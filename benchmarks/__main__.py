"""`make bench`: prints a Markdown table. Each part runs in a process of its own."""

import argparse
import os
import subprocess
import sys
from importlib import import_module

PARTS = ("operations", "completion", "training", "capture", "viewing", "starting", "memory")


def main() -> None:
    parser = argparse.ArgumentParser("make bench ARGS=", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--data", default="samples", help="the data set that `memory` browses")
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    if options.here:
        _print_rows(options.parts[0], options.data)
    print("| work | ours | peer or baseline | theirs | ratio | goal |")
    print("| --- " * 6 + "|", flush=True)
    for part in options.parts or PARTS:
        command = [sys.executable, "-m", "benchmarks", "--here", part, "--data", options.data]
        subprocess.run(command, check=True)


def _print_rows(part: str, data: str) -> None:
    for row in import_module(f"benchmarks.{part}").measure(data):
        ours, theirs = (f"{_rounded(value)} {row.unit}" for value in (row.ours, row.theirs))
        cells = row.work, ours, row.peer, theirs, row.ratio, row.verdict
        print(f"| {' | '.join(cells)} |", flush=True)
    os._exit(0)  # an ordinary exit can hang in Open3D's destructors


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


if __name__ == "__main__":
    main()
