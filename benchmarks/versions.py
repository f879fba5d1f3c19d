"""The fits of the speed benchmark, beside those of another version of cuefit.

    ./dev python benchmarks/versions.py OTHER_CLONE/src [EXPERIMENT ...]

Each version has a process of its own, and they take turns on the same trials. A time is the sum, over the
data sets, of the best of two runs once compiled. Nothing else should run meanwhile.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from time import perf_counter, process_time

import numpy as np
from experiments import EXPERIMENTS
from timing import table

import cuefit as cf

SIZES, DATA_SETS, RUNS = (1, 10), 4, 2


def timed_fit(name, trials):
    """The wall and CPU times of a fit, and its highest log likelihood."""
    start = np.array([perf_counter(), process_time()])
    fits = cf.fit(EXPERIMENTS[name].to_fit(), trials, progress=False)
    return [*([perf_counter(), process_time()] - start), fits.table["loglik"].max()]


def package():
    return cf.__file__


def process(source=None):
    """A worker that imports cuefit from `source`, since it begins with this process's path."""
    sys.path[:0] = [source] if source else []
    worker = ProcessPoolExecutor(1, get_context("spawn"))
    print(worker.submit(package).result(), file=sys.stderr)
    return worker


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("other", help="the folder that holds the other version's package")
    parser.add_argument("names", nargs="*", help="experiments that both versions can run; all by default")
    options, rows = parser.parse_args(), []
    workers = process(), process(options.other)
    for name in options.names or EXPERIMENTS:
        for times in SIZES:
            design = EXPERIMENTS[name].rows(0, times)
            sets = [EXPERIMENTS[name].simulate(design, seed) for seed in range(DATA_SETS)]
            runs = [
                [[each.submit(timed_fit, name, trials).result() for each in workers] for _ in range(RUNS)]
                for trials in sets
            ]
            ours, theirs = np.min(runs, axis=1).sum(axis=0)
            ratios = (f"{ratio:.2f}" for ratio in (ours / theirs)[:2])
            rows.append([name, f"{len(design):,}", *ratios, f"{(ours - theirs)[2] / DATA_SETS:z.2f}"])
            print(*rows[-1], file=sys.stderr, flush=True)
    table(["experiment", "trials", "time, as a ratio", "CPU time, as a ratio", "gain in nats"], rows)


if __name__ == "__main__":
    main()
