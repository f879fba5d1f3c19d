"""The 36 fits of examples/av-unity-best.toml beside the totals that Liu et al. (2026) published.

./dev python benchmarks/av_unity_best.py trials.csv [--checkpoint FOLDER] [--workers N]
./dev python benchmarks/av_unity_best.py trials.csv --time 1 6    # how long these participants' fits take
"""

import argparse
import time
from pathlib import Path

import cuefit as cf

EXAMPLES = Path(__file__).parents[1] / "examples"
PUBLISHED = {"causal-averaging": -65356.2, "causal-selection": -65553.8, "causal-matching": -65400.4}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("trials")
    parser.add_argument("--checkpoint")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--time", nargs="+", default=[])
    options = parser.parse_args()
    config = cf.load_config(EXAMPLES / "av-unity-best.toml")
    trials = cf.read_trials(options.trials, **config.reading())
    models = config.build_models(trials)
    for participant in options.time:
        for model in models:
            start = time.perf_counter()
            cf.fit(model, trials.by_participant[participant], progress=False, **dict(config.fit))
            print(
                f"participant {participant}, {model.label}: {time.perf_counter() - start:.1f} s", flush=True
            )
    if not options.time:
        table = cf.fit(
            models, trials, checkpoint=options.checkpoint, workers=options.workers, **dict(config.fit)
        ).table
        print(table.pivot(index="model", columns="participant", values="loglik").round(1).to_string())
        totals = table.groupby("model").agg({"loglik": "sum", "converged": "sum", "quadrature_error": "max"})
        totals["published"] = totals.index.map(PUBLISHED)
        print(totals.eval("gain = loglik - published").round(2).to_string())


if __name__ == "__main__":
    main()
