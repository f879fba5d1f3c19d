"""A small simulated group, on which to try the main job. They point and hear imperfectly."""

import pandas as pd

from cuefit.model import Model
from cuefit.prediction.simulate import simulate
from cuefit.trials.designs import factorial

MODEL = "causal-matching"
POSITIONS = (-24, -12, 0, 12, 24)
SHARED = {"prior_sd": 15, "lapse": 0.01}
NAMES = "p_common", "sigma_visual", "sigma_auditory", "motor_sd", "gain_auditory", "shift_auditory"
GROUP = {
    "p1": dict(zip(NAMES, (0.5, 2, 5, 2, 1.2, 3), strict=True)),
    "p2": dict(zip(NAMES, (0.7, 1.5, 7, 3, 0.8, 0), strict=True)),
    "p3": dict(zip(NAMES, (0.35, 2.5, 6, 1.5, 1.1, -4), strict=True)),
}


def simulated_group() -> pd.DataFrame:
    design = factorial({"visual": POSITIONS, "auditory": POSITIONS})
    tables = [
        simulate(Model(MODEL, own | SHARED), design.assign(participant=person), seed, repeats=30)
        for seed, (person, own) in enumerate(GROUP.items())
    ]
    return pd.concat(tables, ignore_index=True).round(2)
