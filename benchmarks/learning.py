"""The models that learn: speed against statsmodels, accuracy against a particle filter, and recovery.

./dev --extra benchmark python benchmarks/learning.py [speed] [accuracy] [recovery]
"""

import sys
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd

import cuefit as cf

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from learners import CASES, ENDS, ONE_STATE, against_particles

LEVELS = list(range(-30, 31, 10))


def statsmodels_fit(table):
    """The same model. The cursor's error is observed, so it enters as a known input to the state."""
    from statsmodels.tsa.statespace.mlemodel import MLEModel

    error = (table["reach"] + table["rotation"]).to_numpy()

    class Reaching(MLEModel):
        start_params = np.array([*np.log(table["reach"].std() * np.array([0.25, 0.5, 0.5])), 2])

        def update(self, params, **options):
            params = super().update(params, **options)
            mapping, feedback, motor = np.exp(params[:3])
            gain = mapping**2 / (mapping**2 + feedback**2)
            self["transition", 0, 0] = 1 / (1 + np.exp(-params[3]))
            self["state_intercept"] = gain * error[None]
            self["state_cov", 0, 0], self["obs_cov", 0, 0] = (gain * feedback) ** 2, motor**2

    start = {"initialization": "known", "initial_state": [0], "initial_state_cov": [[0]]}
    model = Reaching(table["reach"].to_numpy(), k_states=1, k_posdef=1, **start)
    model["design", 0, 0], model["selection", 0, 0] = -1, 1
    found = model.fit(disp=False)
    found.conf_int()
    return found.llf


def cuefit_fit(trials):
    return cf.fit(cf.Model("kalman", {"lapse": 0, "retention": cf.Free()}), trials).record().loglik


def timed(function, argument):
    start = perf_counter()
    return function(argument), perf_counter() - start


def speed():
    rng = np.random.default_rng()
    for size in (1000, 1000, 10_000, 100_000):  # the first round compiles
        rows = []
        for _ in range(9 if size == 1000 else 3):
            design = pd.DataFrame({"rotation": np.repeat(rng.uniform(-30, 30, size // 50), 50)})
            table = cf.simulate(cf.Model("kalman", ONE_STATE), design, rng)
            rows.append([*timed(cuefit_fit, cf.read_trials(table)), *timed(statsmodels_fit, table)])
        ours, our_time, theirs, their_time = np.array(rows).T
        print(
            f"{size:>7,} trials: cuefit {np.median(our_time):.3f} s, peer {np.median(their_time):.3f} s,"
            f" ratio {np.median(their_time / our_time):.2f}; within {abs(ours - theirs).max():.3f} nats"
        )


def accuracy():
    print("cuefit less a filter of 30,000 particles, on 300 trials with lapses; five data sets each")
    for name, levels in [*((name, None) for name in CASES), ("kalman", LEVELS), ("remapping", LEVELS)]:
        ours, theirs, _ = np.array([against_particles(name, 300, 30_000, s, levels) for s in range(5)]).T
        gaps = ours - theirs
        print(f"{name + ', levels' * bool(levels):<24}mean {gaps.mean():.2f}, largest {abs(gaps).max():.2f}")


def recovery():
    print("Twelve people with 750 trials each: truth, median estimate, and intervals that hold the truth")
    for name in ("kalman", "kalman-two-state", "remapping", "learned-coupling", "aftereffect"):
        truth, design, _ = CASES[name]
        people = pd.concat(design(750, seed).assign(participant=seed) for seed in range(12))
        table = cf.simulate(cf.Model(name, truth | {"lapse": 0.03}), people, 1, response_range=ENDS)
        free = {key: value if key == "bias_sd_visual" else cf.Free() for key, value in truth.items()}
        if name == "aftereffect":  # simulate gives both reports from one measurement
            table = table.assign(resp_visual=table["resp_visual"].where(table["stim_auditory"].isna()))
        found = cf.fit(cf.Model(name, free), cf.read_trials(table, response_range=ENDS)).table
        print(name)
        for key, value in truth.items():
            held = ((found[f"{key}_lo"] <= value) & (value <= found[f"{key}_hi"])).sum()
            print(f"  {key:<18}{value:>7g}{found[key].median():>9.3f}{held:>4} of 12", flush=True)


if __name__ == "__main__":
    for study in (speed, accuracy, recovery):
        if study.__name__ in sys.argv or len(sys.argv) == 1:
            study()
