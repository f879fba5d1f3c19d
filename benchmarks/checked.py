"""The checked analysis: its coverage and verdicts, how often the check finds a miss, and real data.

./dev python benchmarks/checked.py people [--count 204] [--plain] [--checkpoint FOLDER]
./dev python benchmarks/checked.py misses [--count 40]
./dev python benchmarks/checked.py real FILE ...
"""

import argparse
from time import perf_counter

import numpy as np
import pandas as pd
from people import A8, DESIGN, RULES, realistic
from timing import table

import cuefit as cf
from cuefit.analyses.fit.verdict import judge

COVERED = ["p_common", "sigma_visual", "sigma_auditory"]
GROUP, GROUPS = 12, 300


def people(options):
    made = {
        str(seed): realistic(seed, plain=options.plain)
        for seed in range(options.seed, options.seed + options.count)
    }
    truths, trials = (
        {name: each[0] for name, each in made.items()},
        pd.concat(each[1] for each in made.values()),
    )
    rows = []
    for title, run in [
        ("`analyse`", cf.analyse),
        ("three plain rules", lambda x, **rest: cf.fit(RULES, x, **rest)),
    ]:
        fits = run(trials, checkpoint=options.checkpoint)
        best = {name: fits.record(name) for name in truths}
        shares = [
            np.mean([fit.model == truths[name].name for name, fit in best.items()]),
            *(np.mean([holds(fit, truths[name], each) for name, fit in best.items()]) for each in COVERED),
            np.mean([fits.record(name, truth.name).misses for name, truth in truths.items()]),
            *verdicts(fits, truths),
        ]
        rows.append([title, *(f"{share:.1%}" for share in shares)])
    headings = ["rule right", *(f"`{name}`" for name in COVERED), "true rule misses"]
    table(["fitted with", *headings, "groups: right", "groups: wrong"], rows)


def holds(fit, truth, name):
    return name in fit.estimates and fit.estimates[name].low <= truth.params[name] <= fit.estimates[name].high


def verdicts(fits, truths):
    """The shares of groups that share a rule whose winner is that rule, and whose winner is another."""
    rng, outcomes = np.random.default_rng(0), []
    for rule in np.resize(RULES, GROUPS):
        members = set(
            rng.choice([name for name in truths if truths[name].name == rule], GROUP, replace=False)
        )
        winner = judge([fit for fit in fits.records if fit.participant in members]).winner
        outcomes.append([winner == rule, winner not in (rule, None)])
    return np.mean(outcomes, axis=0)


def localiser(rng, design=DESIGN, repeats=15, **changes):
    return cf.simulate(cf.Model(RULES[2], A8 | {"lapse": 0.02} | changes), design, rng, repeats=repeats)


def blurred(rng):
    design = pd.concat(DESIGN.assign(blur=level) for level in range(3))
    return localiser(rng, design, 5, sigma_visual="2 * 1.7 ** blur")


def piled(rng):
    trials = localiser(rng)
    return trials.mask(trials.filter(like="resp").notna() & (rng.random((len(trials), 1)) < 1 / 3), 0.0)


def counter(rng):
    truth = {"p_common": 0.5, "sigma_visual": 0.9, "sigma_auditory": 0.4, "prior_mean": 2, "prior_sd": 2}
    design = cf.factorial({"visual": [1, 2, 3, 4], "auditory": [1, 2, 3, 4]})
    return cf.simulate(cf.Model(RULES[2], truth | {"lapse": 0.02}), design, rng, repeats=15, levels=range(5))


def timer(rng, centre=0):
    delays = np.tile(np.arange(-400, 401, 50), 30)
    return pd.DataFrame({"stim_asynchrony": delays, "same": abs(rng.normal(delays - centre, 60)) < 150})


def reacher(rng, learn=lambda aim, error: 0.9 * aim - 0.05 * error):
    """An error clamp of 45°, and a washout."""
    aim, rows = 0.0, []
    for trial in range(340):
        clamped, reach = 40 <= trial < 240, aim + rng.normal(0, 2)
        rows.append((trial + 1, np.nan if clamped else 0, -45 * clamped, reach))
        aim = learn(aim, -45 if clamped else reach)
    return pd.DataFrame(rows, columns=["trial", "rotation", "clamp", "reach"])


def discounter(rng, retention):
    return reacher(rng, lambda aim, error: retention * aim - 0.4 * error * np.exp(-abs(error) / 12))


LEARNER = cf.Model("kalman", {"retention": cf.Free()})
CASES = {
    "true: estimates": (RULES[2], localiser),
    "true: counts": (RULES[2], counter),
    "true: simultaneity": ("asynchrony", timer),
    "true: a linear learner": (LEARNER, reacher),
    "an auditory shift of 5": (RULES[2], lambda rng: localiser(rng, shift_auditory=5)),
    "an auditory gain of 1.3": (RULES[2], lambda rng: localiser(rng, gain_auditory=1.3)),
    "visual noise of 2, 3.4 and 5.8 by a column": (RULES[2], blurred),
    "a third of reports left at 0": (RULES[2], piled),
    "simultaneity centred at 60 ms": ("asynchrony", lambda rng: timer(rng, 60)),
    "a learner that discounts large errors, and adapts by 35°": (LEARNER, lambda rng: discounter(rng, 0.99)),
    "the same, by 20°": (LEARNER, lambda rng: discounter(rng, 0.98)),
    "motor noise of 4": (RULES[2], lambda rng: localiser(rng, motor_sd=4)),
}


def misses(options):
    rng, rows = np.random.default_rng(options.seed), []
    for name, (model, make) in CASES.items():
        found = cf.fit(
            model, pd.concat(make(rng).assign(participant=each) for each in range(options.count))
        ).table
        rows.append([name, f"{(found['misfit'] != '').mean():.0%}", f"{found['explained'].median():.1%}"])
    table(["people", "`misfit` is set", "median `explained`"], rows)


def real(options):
    """Beside the three rules with motor noise, auditory gain and shift, and visual noise by reliability."""
    rows = []
    for file in options.files:
        trials, start = cf.read_trials(file), perf_counter()
        fits = cf.analyse(trials, checkpoint=options.checkpoint)
        print(fits, end="\n\n", flush=True)
        took, params = (
            perf_counter() - start,
            dict.fromkeys(["motor_sd", "gain_auditory", "shift_auditory"], cf.Free()),
        )
        if "reliability" in trials.table:
            params["sigma_visual"] = cf.Free(by="reliability")
            if trials.table.loc[trials.table["stim_visual"].notna(), "reliability"].isna().any():
                params["sigma_visual[reliability=(empty)]"] = cf.Free()
        by_hand = cf.fit([cf.Model(rule, params) for rule in RULES], trials)
        gaps = [fits.record(name).bic - by_hand.record(name).bic for name in trials.by_participant]
        rows.append(
            [
                file,
                str(len(gaps)),
                str(fits.winner),
                f"{np.median(gaps):.1f}",
                f"{max(gaps):.1f}",
                f"{took:.0f} s",
            ]
        )
    table(["data", "people", "winner", "median BIC less that by hand", "highest", "time"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "study", choices=(studies := {each.__name__: each for each in (people, misses, real)})
    )
    parser.add_argument("files", nargs="*")
    parser.add_argument("--count", type=int, help="of people")
    parser.add_argument("--plain", action="store_true", help="people with no motor noise and no bias")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--checkpoint", help="a folder from which a broken run goes on")
    options = parser.parse_args()
    options.count = options.count or (204 if options.study == "people" else 40)
    studies[options.study](options)


if __name__ == "__main__":
    main()
