"""How often the default starts reach the best of 50 starts, and how often 95% intervals hold the truth.

./dev python benchmarks/starts.py
"""

import pandas as pd
from people import A8, RULES, table_a8, varied

import cuefit as cf

PEOPLE = 200


def group(make, first_seed):
    seeds = range(first_seed, first_seed + PEOPLE)
    return pd.concat(make(seed).assign(participant=seed) for seed in seeds)


def main():
    people = cf.read_trials(group(varied, 10_000))
    default, thorough = (cf.fit(RULES, people, starts=starts).table for starts in (None, 50))
    reached = thorough["loglik"] - default["loglik"] < 0.5
    everywhere = reached.groupby(default["participant"]).all()
    print(f"Within 0.5 nats of 50 starts: {reached.sum()} of {len(reached)} fits;", end=" ")
    print(f"all three strategies for {everywhere.sum()} of {PEOPLE} people.")

    table = cf.fit(RULES, group(table_a8, 0)).table
    winners = table.loc[table.groupby("participant")["bic"].idxmin(), "model"]
    print(f"Table A.8: matching wins for {(winners == 'causal-matching').sum()} of {PEOPLE} people.")
    print(
        "\n| parameter | truth | mean estimate | SD | intervals that hold the truth |\n|---|---|---|---|---|"
    )
    own = table[table["model"] == "causal-matching"]
    for name, truth in A8.items():
        held = ((own[f"{name}_lo"] <= truth) & (truth <= own[f"{name}_hi"])).mean()
        print(f"| `{name}` | {truth} | {own[name].mean():.3f} | {own[name].std():.3f} | {held:.1%} |")


if __name__ == "__main__":
    main()
