"""The time and memory of a recovery study: 1,000 people of 525 trials, each fitted by five models.

./dev python benchmarks/recovery.py
"""

import os
import subprocess
import sys
import tempfile
import time

import psutil
from people import POSITIONS


def memory(process):
    """Of a process and all its workers together."""
    try:
        return sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])
    except psutil.NoSuchProcess:
        return 0


def main():
    stimuli = [f"--stim={cue}={','.join(map(str, POSITIONS))}" for cue in ("visual", "auditory")]
    command = [sys.executable, "-m", "cuefit", "recover", *stimuli, "--repeats=15", "--people=200"]
    with tempfile.TemporaryDirectory() as folder:
        start, peak = time.perf_counter(), 0
        with psutil.Popen(command, cwd=folder, env=os.environ | {"JAX_COMPILATION_CACHE_DIR": folder}) as run:
            while run.poll() is None:
                peak = max(peak, memory(run))
                time.sleep(0.25)
        if run.returncode:
            raise subprocess.CalledProcessError(run.returncode, command)
    print(
        f"\n{time.perf_counter() - start:.0f} s with compilation, and {peak / 1e9:.2f} GB in all processes."
    )


if __name__ == "__main__":
    main()
