"""Simulation-based calibration: a truth drawn from the prior must rank uniformly among the draws.

./dev python benchmarks/calibration.py
"""

import argparse

import numpy as np
import pandas as pd
from people import DESIGN
from scipy import stats

import cuefit as cf

PRIORS = {
    "p_common": ("beta(2, 2)", stats.beta(2, 2)),
    "sigma_visual": ("lognormal(2, 0.5)", stats.lognorm(0.5, scale=2)),
    "sigma_auditory": ("gamma(6, 1)", stats.gamma(6)),
    "prior_mean": ("normal(0, 5)", stats.norm(0, 5)),
    "prior_sd": ("lognormal(15, 0.5)", stats.lognorm(0.5, scale=15)),
    "lapse": ("beta(1, 25)", stats.beta(1, 25)),
}
RANGE = -60, 60
PEOPLE_A_SEED = 200
BINS, KEPT = 10, 49  # so that each bin has five of the 50 possible ranks


def simulated(name, seeds):
    """Each person's truth and trials."""
    for rng in map(np.random.default_rng, seeds):
        truths = {key: prior.rvs(PEOPLE_A_SEED, random_state=rng) for key, (_, prior) in PRIORS.items()}
        for truth in pd.DataFrame(truths).to_dict("records"):
            yield truth, cf.simulate(cf.Model(name, truth), DESIGN, rng, repeats=3, response_range=RANGE)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="causal-matching")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1])
    parser.add_argument("--workers", type=int)
    parser.add_argument("--checkpoint", help="a folder from which a broken run goes on")
    options = vars(parser.parse_args())
    name = options.pop("model")
    people = list(simulated(name, options.pop("seeds")))
    truths = pd.DataFrame(truth for truth, _ in people)
    trials = pd.concat(table.assign(participant=who) for who, (_, table) in enumerate(people))
    samples = cf.sample(
        name,
        cf.read_trials(trials, response_range=RANGE),
        priors={key: text for key, (text, _) in PRIORS.items()},
        chains=2,
        draws=2 * KEPT,
        warmup=75,
        simulations=0,
        **options,
    )
    draws = [samples.draws(who).iloc[::4] for who in truths.index]
    ranks = pd.DataFrame((own < truths.loc[who]).sum() for who, own in enumerate(draws))
    print(
        f"{len(people)} people of 105 trials; {samples.diagnostics['divergences'].sum()} divergences in all\n"
    )
    print("| parameter | ranks in ten bins | p of χ² | posterior SD / prior SD |\n|---|---|---|---|")
    for key, (_, prior) in PRIORS.items():
        counts = np.bincount(ranks[key] * BINS // (KEPT + 1), minlength=BINS)
        p = stats.chisquare(counts).pvalue
        narrowed = np.median([own[key].std() for own in draws]) / prior.std()
        print(f"| `{key}` | {' '.join(map(str, counts))} | {p:.2f} | {narrowed:.2f} |")


if __name__ == "__main__":
    main()
