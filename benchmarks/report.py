"""The time to write the report, beside the time that its fits took, from an empty compile cache.

./dev python benchmarks/report.py FOLDER    # which holds the trials.csv of examples/av-unity.toml
"""

import sys
import tempfile
import time
from pathlib import Path

import cuefit as cf

CONFIG = Path(__file__).parents[1] / "examples/av-unity.toml"


def main():
    config = cf.load_config(CONFIG)
    trials = cf.read_trials(Path(sys.argv[1]) / "trials.csv", **config.reading())
    start = time.perf_counter()
    fits = cf.fit(config.build_models(trials), trials, progress=False)
    fitted = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        cf.Report(fits).save(report := Path(folder) / "report.html")
        took, size = time.perf_counter() - fitted, report.stat().st_size
    print(f"{len(fits.records)} fits: {fitted - start:.1f} s. The report: {took:.1f} s, {size / 1e6:.2f} MB.")


if __name__ == "__main__":
    main()
