"""How often 95% intervals hold the truth.

./dev python benchmarks/intervals.py [--model NAME] [--sizes 525 2030] [--intervals auto]
"""

import argparse

import pandas as pd
from people import A8, DESIGN

import cuefit as cf
from cuefit.optimize.options import FitOptions


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="causal-matching")
    parser.add_argument("--sizes", type=int, nargs="+", default=[525, 2030])
    parser.add_argument("--reports", nargs="+", default=["joint", "separate"])
    parser.add_argument("--intervals", default="auto")
    parser.add_argument("--resamples", type=int, default=FitOptions().resamples)
    parser.add_argument("--people", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--checkpoint", help="a folder from which a broken run goes on")
    options = parser.parse_args()
    rows = {}
    for reports in options.reports:
        study = cf.recover(
            options.model,
            DESIGN,
            people=options.people,
            truth=A8 | {"lapse": 0.02},
            sizes=options.sizes,
            true_reports=reports,
            effort=FitOptions(intervals=options.intervals, resamples=options.resamples),
            seed=options.seed,
            workers=options.workers,
            checkpoint=options.checkpoint,
        )
        assert not study.failures
        for size, own in study.parameters.groupby("trials"):
            rows[size, reports] = own.set_index("parameter")["coverage"]
    print(options.model, (100 * pd.DataFrame(rows).T).to_string(float_format="{:.2f}".format), sep="\n")


if __name__ == "__main__":
    main()
