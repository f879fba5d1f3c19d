"""How many trials of the factorial experiment tell `body-single` from `body-dual`?

./dev python benchmarks/body.py [REPEATS ...]
"""

import sys
from pathlib import Path

import pandas as pd

import cuefit as cf

PEOPLE = 30
DESIGN = cf.hand_design([60, 160, 320], [0, 500], stim_visual_skin=[-30, 30], stim_body_skin=0)


def main():
    config = cf.load_config(Path(__file__).parents[1] / "examples/body.toml")
    people = pd.concat(DESIGN.assign(participant=number) for number in range(PEOPLE))
    for repeats in map(int, sys.argv[1:] or [4, 8, 16]):
        for seed, truth in enumerate(["body-single", "body-dual"]):
            tasks = ["resp_body_x", "resp_body_skin"]
            table = cf.simulate(cf.body_model(truth, lapse=0.02), people, seed, tasks=tasks, repeats=repeats)
            trials = cf.read_trials(table)
            found = cf.fit(config.build_models(trials), trials, starts=4).table
            scores = found.pivot(index="participant", columns="model", values=["aic", "bic"])
            right = {name: (scores[name].idxmin(axis="columns") == truth).sum() for name in ("aic", "bic")}
            print(f"{repeats * len(DESIGN)} trials from {truth}: right for {right} of {PEOPLE}", flush=True)


if __name__ == "__main__":
    main()
