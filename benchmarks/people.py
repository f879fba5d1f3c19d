"""Simulated participants for the benchmarks."""

import numpy as np

import cuefit as cf

RULES = ["causal-averaging", "causal-selection", "causal-matching"]
POSITIONS = [-24, -12, 0, 12, 24]
DESIGN = cf.factorial({"visual": POSITIONS, "auditory": POSITIONS})
# Samad (2016), table A.8
A8 = {"p_common": 0.5, "sigma_visual": 2, "sigma_auditory": 5, "prior_mean": 0, "prior_sd": 15}


def table_a8(seed, repeats=58, reports="joint"):
    return cf.simulate(cf.Model("causal-matching", A8, reports=reports), DESIGN, seed, repeats=repeats)


def varied(seed):
    """Someone with any strategy, noise and prior, and 120 to 2,030 trials. One in five counts flashes."""
    rng = np.random.default_rng(seed)

    def between(low, high):
        return np.exp(rng.uniform(np.log(low), np.log(high)))

    name, reports = rng.choice(RULES), rng.choice(["joint", "separate"])
    params = {"p_common": rng.uniform(0.05, 0.95), "lapse": rng.choice([0, 0.01, 0.03, 0.08])}
    if seed % 5 == 4:
        params |= {"sigma_visual": between(0.4, 1.5), "sigma_auditory": between(0.2, 0.6)}
        params |= {"prior_mean": rng.uniform(1, 3), "prior_sd": between(0.8, 4)}
        design, levels = cf.factorial({"visual": [1, 2, 3, 4], "auditory": [1, 2, 3, 4]}), range(5)
    else:
        params |= {"sigma_visual": between(0.7, 6), "sigma_auditory": between(2, 15)}
        params |= {"prior_mean": rng.uniform(-8, 8), "prior_sd": between(6, 40)}
        params |= {"motor_sd": rng.choice([0, 0, 1])}
        design, levels = DESIGN, None
    model = cf.Model(str(name), params, reports=str(reports))
    return cf.simulate(model, design, rng, repeats=int(rng.choice([5, 15, 30, 58])), levels=levels)


def realistic(seed, rule=None, plain=False, repeats=15):
    """A true model and its 525 trials. Unless `plain`, there is motor noise, and hearing is biased."""
    rng = np.random.default_rng(seed)
    ranges = {
        "p_common": (0.3, 0.7),
        "sigma_visual": (1.5, 3),
        "sigma_auditory": (5, 9),
        "prior_sd": (14, 25),
    }
    if not plain:
        ranges |= {"motor_sd": (0, 4), "gain_auditory": (0.7, 1.3), "shift_auditory": (-5, 5)}
    params = {name: rng.uniform(*ends) for name, ends in ranges.items()} | {"lapse": 0.02}
    model = cf.Model(rule or RULES[seed % 3], params, reports=["separate", "joint"][seed // 3 % 2])
    return model, cf.simulate(model, DESIGN.assign(participant=str(seed)), rng, repeats=repeats)
