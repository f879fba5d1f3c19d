"""cuefit beside bcitoolbox 0.3.0, each at its defaults, fitting the three strategies of causal inference.

    ./dev --extra benchmark python benchmarks/speed.py [CASE ...] [--real FILE]

Trials are simulated afresh on each run. cuefit's times include its starts and its intervals.
"""

import argparse
import os
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from people import A8, DESIGN, RULES, table_a8

import cuefit as cf

# Run from a small process of its own, since a child's peak memory starts at that of its parent.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def counts(seed):
    params = {
        "p_common": 0.6,
        "sigma_visual": 0.9,
        "sigma_auditory": 0.35,
        "prior_mean": 1.8,
        "prior_sd": 1.5,
    }
    design = cf.factorial({"visual": [1, 2, 3, 4], "auditory": [1, 2, 3, 4]})
    return cf.simulate(cf.Model("causal-matching", params), design, seed, repeats=30, levels=range(5))


def unity(seed):
    return cf.simulate(cf.Model("causal-matching", A8), DESIGN, seed, repeats=30, tasks=["estimate", "same"])


def three_cues(seed):
    design = cf.factorial({cue: [-12, 0, 12] for cue in ("visual", "auditory", "tactile")})
    return cf.simulate(cf.Model("causal-matching", A8 | {"sigma_tactile": 3.5}), design, seed, repeats=15)


def two_dimensions(seed):
    params = {name if name == "p_common" else f"{name}_x": value for name, value in A8.items()}
    params |= {"sigma_visual_t": 60, "sigma_auditory_t": 30, "prior_sd_t": 200}
    places, times = [-12, 0, 12], {"visual_t": [0], "auditory_t": [-200, -80, 0, 80, 200]}
    design = cf.factorial({"visual_x": places, "auditory_x": places} | times, alone=False)
    return cf.simulate(cf.Model("causal-matching", params), design, seed, repeats=15)


CASES = {
    "a8": table_a8,
    "counts": counts,
    "unity": unity,
    "three-cues": three_cues,
    "two-dimensions": two_dimensions,
}


def seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def peer_seconds(table):
    import bcitoolbox

    stimulus, response = {}, {}
    for column in table:
        kind, _, signal = column.partition("_")
        cue, _, dimension = signal.partition("_")
        if kind in ("stim", "resp"):
            (stimulus if kind == "stim" else response).setdefault(cue, {})[dimension or "x"] = column
    if "same" in table:  # bcitoolbox takes a unity answer as a dimension with no stimulus
        response["visual"]["unity"] = "same"
    dimensions = list(dict.fromkeys(name for columns in response.values() for name in columns))
    data = bcitoolbox.Data.from_frame(table, stimulus, response, dimensions)
    strategies = [rule.removeprefix("causal-") for rule in RULES]
    return sum(
        seconds(lambda s=s: bcitoolbox.Model.from_data(data, strategy=s).fit(data)) for s in strategies
    )


def run_command(folder, *arguments):
    """Seconds and megabytes. Compiled code is kept in `folder`, so the first run there starts cold."""
    environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(Path(folder) / "cache")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [sys.executable, "-c", MEASURE, sys.executable, "-m", "cuefit", *arguments]
    took, kilobytes = map(float, subprocess.check_output(command, cwd=folder, env=environment).split())
    return took, kilobytes / 1024


def whole_command(table, peer):
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder) / "trials.csv", index=False)
        models = [f"--model={rule}" for rule in RULES]
        for name in ("first run ever", "later run"):
            took, megabytes = run_command(folder, "fit", "trials.csv", "--overwrite", *models)
            ours = f"{took:.2f} s, {megabytes:.0f} MB"
            print(f"| command, {name} | | {peer:.0f} s | {ours} | {peer / took:.1f}× |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; all by default")
    parser.add_argument("--real", type=Path, help="a file of real trials to time as well")
    options, seed = parser.parse_args(), secrets.randbits(30)
    tables = {name: [CASES[name](seed + n) for n in range(4)] for name in options.cases or CASES}
    if options.real:
        tables[options.real.parent.name] = [pd.read_csv(options.real)] * 4
    print(f"Seed {seed}\n\n| case | trials | bcitoolbox | cuefit | ratio |\n|---|---|---|---|---|")
    for name, (first, *others) in tables.items():
        cf.fit(RULES, first, progress=False)  # compiles
        ours = statistics.median(seconds(lambda t=t: cf.fit(RULES, t, progress=False)) for t in others)
        peer = peer_seconds(others[0])
        print(f"| {name} | {len(first):,} | {peer:.0f} s | {ours:.2f} s | {peer / ours:.0f}× |", flush=True)
        if name == "a8":
            whole_command(others[0], peer)


if __name__ == "__main__":
    main()
