"""A hierarchical fit of causal inference, against NUTS on the exact posterior of the same small case.

./dev python benchmarks/hierarchy.py
"""

import time

import numpy as np
import pandas as pd
from people import DESIGN
from scipy.special import expit

import cuefit as cf
from cuefit.bayes.approximate import MultivariateNormal, approximate
from cuefit.bayes.chains import convergence
from cuefit.bayes.nuts import nuts
from cuefit.bayes.pooling import Member, PopulationScale
from cuefit.binding.binding import Binding
from cuefit.optimize.objective import Objective

PEOPLE = 6
MODEL = cf.Model("causal-matching", {"prior_mean": 0, "prior_sd": 15})
SIZE = 4
VAGUE = np.array([1, 0, 0, 1])  # p_common and lapse are sampled as offsets from the mean, in SDs


def simulated(rng):
    for who in range(PEOPLE):
        z = rng.normal(0, [0.6, 0.3, 0.3, 0.5])
        values = expit(z[0]), 2 * np.exp(z[1]), 5 * np.exp(z[2]), expit(z[3] - 3.5)
        own = dict(zip(["p_common", "sigma_visual", "sigma_auditory", "lapse"], values, strict=True))
        model = MODEL.replace(params={**MODEL.params, **own})
        yield cf.simulate(model, DESIGN, rng, repeats=3 + who % 3).assign(participant=who)


def unpack(x):
    means, sds, own = (
        x[:, None, :SIZE],
        np.exp(x[:, None, SIZE : 2 * SIZE]),
        x[:, 2 * SIZE :].reshape(len(x), -1, SIZE),
    )
    return means, sds, own, np.where(VAGUE, means + sds * own, own)


def exact(members, scale):
    def density(x):
        means, sds, own, z = unpack(x)
        found = [member.density(z[:, index]) for index, member in enumerate(members)]
        slopes, standard = np.stack([slope for _, slope in found], axis=1), (z - means) / sds
        logs = sum(log for log, _ in found) - (standard**2 / 2 + (1 - VAGUE) * np.log(sds)).sum(axis=(1, 2))
        logs += (np.log(sds) - sds**2 / 2 - (means / scale.mean_sds) ** 2 / 2).sum(axis=(1, 2))
        gradients = [
            np.where(VAGUE, slopes, standard / sds).sum(axis=1) - means[:, 0] / scale.mean_sds**2,
            np.where(VAGUE, slopes * sds * own, standard**2 - 1).sum(axis=1) + 1 - sds[:, 0] ** 2,
            np.where(VAGUE, slopes * sds - own, slopes - standard / sds).reshape(len(x), -1),
        ]
        return logs, np.concatenate(gradients, axis=1)

    alone = np.array([member.alone for member in members])
    start = np.concatenate([alone.mean(axis=0), np.full(SIZE, -1), (alone * (1 - VAGUE)).ravel()])
    normal = approximate(density, MultivariateNormal(start, 0.01 * np.eye(len(start))))
    return nuts(density, normal, normal.sigma_points[:4], 100, 600, 0.9, 0)


def main():
    trials = cf.read_trials(pd.concat(simulated(np.random.default_rng(0))))
    fits, scale = cf.fit(MODEL, trials), PopulationScale(Binding(MODEL, trials, fitting=True).space)
    start = time.perf_counter()
    quick = cf.hierarchical(MODEL, trials)
    middle = time.perf_counter()
    objectives = [Objective(Binding(MODEL, own, fitting=True)) for own in trials.by_participant.values()]
    chains = exact([Member(*pair, scale) for pair in zip(objectives, fits.records, strict=True)], scale)
    rhat, ess, _ = np.array([convergence(each) for each in chains.positions.transpose(2, 0, 1)]).T
    print(
        f"Default: {middle - start:.1f} s. NUTS: {time.perf_counter() - middle:.0f} s,",
        end=" ",
    )
    print(f"R-hat {rhat.max():.3f}, ESS {ess.min():.0f}, {chains.diverging.sum()} divergences.\n")

    means, sds, _, z = unpack(np.concatenate(chains.positions))
    table, people = quick.table, quick.individuals
    print("| | largest gap of medians, in SDs | NUTS draws within the 95% intervals |\n|---|---|---|")
    for name, ours, draws in [
        ("means", table[["mean", "mean_lo", "mean_hi"]], scale.values(means)),
        ("spreads", table[["spread", "spread_lo", "spread_hi"]], sds),
        ("individuals", people[["estimate", "lo", "hi"]], scale.values(z)),
    ]:
        (median, low, high), draws = ours.to_numpy().T, draws.reshape(len(draws), -1)
        gap = abs(median - np.median(draws, axis=0)) / draws.std(axis=0)
        held = ((draws > low) & (draws < high)).mean(axis=0)
        print(f"| {name} | {gap.max():.2f} | {held.min():.1%} to {held.max():.1%} |")


if __name__ == "__main__":
    main()
