"""The fits of examples/av-unity.toml beside those that Liu et al. (2026) published, with time and memory.

./dev python benchmarks/av_unity.py FOLDER    # which holds trials.csv and published-fits.csv
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

CONFIG = Path(__file__).parents[1] / "examples/av-unity.toml"


def main():
    data = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        command = [
            sys.executable,
            "-m",
            "cuefit",
            "fit",
            data / "trials.csv",
            "--config",
            CONFIG,
            "--out",
            folder,
        ]
        environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(Path(folder) / "cache")}
        start = time.perf_counter()
        subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
        took, memory = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
        fits = pd.read_csv(Path(folder) / "fits.csv")
    published = pd.read_csv(data / "published-fits.csv")
    published["model"] = "causal-" + published["strategy"].str.lower().str.replace(
        "model|prob", "", regex=True
    )
    both = fits.merge(published, on=["participant", "model"]).eval("gain = loglik + nll")
    print(f"{len(both)} fits in {took:.0f} s and {memory / 1024:.0f} MB. Nats above the published fit:")
    print(both.pivot(index="model", columns="participant", values="gain").round(2).to_string())


if __name__ == "__main__":
    main()
