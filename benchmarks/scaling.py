"""How the main job grows with the number of people and of fits, start-up, and `kalman` beside statsmodels.

./dev --extra benchmark python benchmarks/scaling.py [SEED]
"""

import resource
import sys
from statistics import median

import jax
import learning
import numpy as np
import pandas as pd
from people import RULES, table_a8
from timing import in_process, seconds, table

import cuefit as cf

COMPILING = "/jax/core/compile/backend_compile_duration"


def peak():
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"


def main(rng):
    compilations = []
    jax.monitoring.register_event_duration_secs_listener(lambda event, _, **__: compilations.append(event))
    cf.fit(RULES, table_a8(rng), progress=False)
    assert COMPILING in compilations
    compilations.clear()
    one = median(seconds(cf.fit, RULES, table_a8(rng), progress=False) for _ in range(9))
    repeats = rng.permutation(np.linspace(16, 100, 10).astype(int))  # their mean is that of the one
    group = pd.concat(table_a8(rng, int(size)).assign(participant=size) for size in repeats)
    ten = median(seconds(cf.fit, RULES, group, progress=False) for _ in range(3))
    rows = [
        ["ten people of 560 to 3,500 trials, against one of 2,030", f"{ten / one:.1f}×"],
        ["new compilations for them", str(compilations.count(COMPILING))],
    ]
    peaks = []
    for fit in range(1000):
        cf.fit(RULES[fit % 3], table_a8(rng, int(rng.choice(repeats))), progress=False)
        peaks += [peak()] if fit + 1 in (100, 500, 1000) else []
    rows.append(["peak memory after 100, 500 and 1,000 fits", ", ".join(peaks)])
    helped = median(in_process(["-m", "cuefit", "--help"]).seconds for _ in range(9))
    table(["measure", "result"], [*rows, ["`cuefit --help`", f"{helped:.2f} s"]])
    learning.speed()


if __name__ == "__main__":
    main(np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else None))
