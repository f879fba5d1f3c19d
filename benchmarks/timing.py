"""Timing a call or a whole process, and printing the results."""

import subprocess
import sys
from time import perf_counter
from typing import NamedTuple

# Run from a small process of its own, since a child's peak memory starts at that of its parent.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
try:
    subprocess.run(sys.argv[2:], check=True, timeout=float(sys.argv[1]) or None)
except subprocess.TimeoutExpired:
    sys.exit(0)
print(f"\\0{time.perf_counter() - start}\\0{resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss}")
"""


class Run(NamedTuple):
    output: str
    seconds: float
    memory: str  # at its peak, in MB


def seconds(function, *arguments, **options):
    start = perf_counter()
    function(*arguments, **options)
    return perf_counter() - start


def in_process(arguments, limit=None):
    """Run Python with these arguments. None if it takes over `limit` seconds."""
    command = [sys.executable, "-c", MEASURE, str(limit or 0), sys.executable, *arguments]
    output, *measures = subprocess.check_output(command, text=True).split("\0")
    return Run(output, float(measures[0]), f"{int(measures[1]) / 1024:.0f}") if measures else None


def table(header, rows):
    print(*(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]), sep="\n", end="\n\n")
