"""A small simulated group, on which to try the main job."""

import pandas as pd

from cuefit.inference.simulate import simulate
from cuefit.model import Model
from cuefit.trials.designs import factorial

MODEL = "causal-matching"
POSITIONS = (-24, -12, 0, 12, 24)
SHARED = {"prior_sd": 15, "lapse": 0.01}
GROUP = {
    "p1": {"p_common": 0.5, "sigma_visual": 2, "sigma_auditory": 5},
    "p2": {"p_common": 0.7, "sigma_visual": 1.5, "sigma_auditory": 7},
    "p3": {"p_common": 0.35, "sigma_visual": 2.5, "sigma_auditory": 6},
}


def simulated_group() -> pd.DataFrame:
    design = factorial({"visual": POSITIONS, "auditory": POSITIONS})
    tables = [
        simulate(Model(MODEL, own | SHARED), design.assign(participant=person), seed, repeats=30)
        for seed, (person, own) in enumerate(GROUP.items())
    ]
    return pd.concat(tables, ignore_index=True).round(2)
