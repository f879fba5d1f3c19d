"""A search for a better observer than examples/av-unity-best.toml, and a test of it on other people.

./dev python benchmarks/av_unity_search.py choose trials.csv    # on participants 1 to 6
./dev python benchmarks/av_unity_search.py test trials.csv [--checkpoint FOLDER] [--workers N]    # on 7 to 12

Each change is tried alone. Then, from the best down, each is kept if it still earns its parameters.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import cuefit as cf
from cuefit.binding.binding import Binding
from cuefit.optimize.objective import Objective

EXAMPLES = Path(__file__).parents[1] / "examples"
WORTH = 2  # nats a person that a change must gain, beyond one for each parameter


def factor(low=0.2, high=5):
    return cf.Free(low, high, start=1)


def slope():
    return cf.Free(-1, 1, start=0)


# The published model, with handles that change nothing until they are freed.
HANDLES = {
    "gain_auditory": "stretch * stretch_change ** present(visual)",
    "stretch": cf.Free(0.3, 5, start=1.4),
    "sigma_auditory": "auditory_excess * gain_auditory * assumed_sigma_auditory",
    "shift_auditory": "auditory_offset + auditory_pull * last_auditory + aftereffect * last_disparity",
    "shift_visual": "visual_offset + visual_pull * last_visual",
    "prior_sd": "spread * spread_change ** (present(visual) * present(auditory))",
    "spread": cf.Free(0.1, 100, start=8),
    "laplace_scale": "peak * peak_change ** (present(visual) * present(auditory))",
    "peak": cf.Free(0.1, 30, start=1.5),
    **dict.fromkeys(["stretch_change", "auditory_excess", "spread_change", "peak_change"], 1),
    **dict.fromkeys(["auditory_offset", "visual_offset", "auditory_pull", "visual_pull", "aftereffect"], 0),
}
CHANGES = {
    "centre of the prior": {"prior_mean": cf.Free(start=0)},
    "visual prior": {"prior_sd_visual": cf.Free(start=10)},
    "auditory prior": {"prior_sd_auditory": cf.Free(start=10)},
    "prior width with two cues": {"spread_change": factor()},
    "prior peak with two cues": {"peak_change": factor()},
    "auditory shift": {"auditory_offset": cf.Free(-15, 15, start=0)},
    "visual shift": {"visual_offset": cf.Free(-15, 15, start=0)},
    "visual gain": {"gain_visual": factor()},
    "auditory gain with two cues": {"stretch_change": factor()},
    "unknown auditory noise": {"auditory_excess": factor()},
    "unknown visual noise": {
        "assumed_sigma_visual": "sigma_visual / visual_excess",
        "visual_excess": factor(),
    },
    "coupling width": {"coupling_sd": cf.Free(0.2, 20, start=1)},
    "response noise by task": {
        "motor_sd": "where(present(visual), where(present(auditory), motor_both, motor_visual),"
        " motor_auditory)",
        **{f"motor_{task}": cf.Free(0.25, 10, start=0.4) for task in ("both", "visual", "auditory")},
    },
    "p_common by reliability": {"p_common": cf.Free(by="reliability")},
    "p_common for unity judgements": {"p_common_unity": cf.Free(start=0.7)},
    "pull of the last sound": {"auditory_pull": slope()},
    "pull of the last light": {"visual_pull": slope()},
    "aftereffect of the last disparity": {"aftereffect": slope()},
}


def with_history(table):
    last = table.groupby("participant")[["stim_visual", "stim_auditory"]].shift()
    return table.rename(columns={"same": "same_unity"}).assign(
        last_visual=last["stim_visual"].fillna(0),
        last_auditory=last["stim_auditory"].fillna(0),
        last_disparity=(last["stim_visual"] - last["stim_auditory"]).fillna(0),
    )


def climbed(params, people, earlier):
    """Each person's log likelihood less one for each parameter, and estimates, from their `earlier` ones."""
    model = cf.Model("robust-coupling" if "coupling_sd" in params else "causal", params)
    scores, estimates = [], []
    for trials, known in zip(people, earlier, strict=True):
        objective = Objective(Binding(model, trials, fitting=True))
        space = objective.binding.space
        usual = zip(space.parameters, space.to_values(space.starts(1)[0]), strict=True)
        start = np.clip([known.get(free.name, value) for free, value in usual], *space.bounds)
        (point,) = objective.maximise(2, space.to_point(start)[None], 0.1)[0].points
        scores.append(
            objective.engine.log_probabilities(point, objective.cases, 4) @ objective.cases.weights
            - len(point)
        )
        estimates.append(dict(zip(objective.binding.definitions.free, space.to_values(point), strict=True)))
    return np.array(scores), estimates


def choose(options):
    config = cf.load_config(EXAMPLES / "av-unity-best.toml")
    table = with_history(pd.read_csv(options.trials).query("participant <= 6"))
    people = list(cf.read_trials(table, **config.reading()).by_participant.values())
    params = {**config.all_models.params, **HANDLES}
    scores, estimates = climbed(params, people, [{}] * len(people))
    print("the published model", scores.round(1), flush=True)
    alone = {}
    for name, change in CHANGES.items():
        gains = climbed(params | change, people, estimates)[0] - scores
        alone[name] = gains.mean()
        print(f"alone  {name:<36}{gains.mean():7.1f}", gains.round(1), flush=True)
    for name in sorted((name for name in alone if alone[name] > WORTH), key=alone.get, reverse=True):
        found, theirs = climbed(params | CHANGES[name], people, estimates)
        gain = (found - scores).mean()
        print(
            f"{'kept' if gain > WORTH else 'left':<7}{name:<36}{gain:7.1f}",
            (found - scores).round(1),
            flush=True,
        )
        if gain > WORTH:
            params, scores, estimates = params | CHANGES[name], found, theirs
    print(pd.DataFrame(estimates).T.round(3).to_string())


def test(options):
    """Both models get the same five folds of each participant's trials."""
    scores = {}
    for name in ("best", "plus"):
        config = cf.load_config(EXAMPLES / f"av-unity-{name}.toml")
        trials = cf.read_trials(options.trials, **config.reading({"where": "participant>6"}))
        running = {
            "checkpoint": options.checkpoint,
            "workers": options.workers,
            **dict(config.fit),
            "folds": 5,
        }
        table = cf.fit(config.build_models(trials)[0], trials, **running).table.set_index("participant")
        scores |= {(name, column): table[column] for column in ("k", "loglik", "cv_loglik")}
    gains = scores["plus", "cv_loglik"] - scores["best", "cv_loglik"]
    print(pd.DataFrame(scores).assign(gain=gains).round(1).to_string())
    print(
        f"Cross-validated gain: {gains.sum():.1f} nats; {gains.mean():.1f} ± {gains.sem():.1f} (SE) a person."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("step", choices=["choose", "test"])
    parser.add_argument("trials")
    parser.add_argument("--checkpoint")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    {"choose": choose, "test": test}[options.step](options)
