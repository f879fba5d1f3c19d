"""What the speed benchmark fits: every family of observer and every task, each with its peer."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import product

import monte_carlo as mc  # which also puts the tests' oracles on the path
import numpy as np
import pandas as pd
from learners import CASES as LEARNERS
from people import A8, DESIGN, POSITIONS, RULES

import cuefit as cf

LAPSE = {"lapse": 0.02}
NOISE = {"sigma_visual": 2, "sigma_auditory": 5}


@dataclass
class Experiment:
    """Trials come from the first model. `truth` holds what is fitted, and `fixed` the rest."""

    task: str
    models: list[str]
    truth: dict
    design: pd.DataFrame | Callable  # a learner's takes the number of trials and a seed
    repeats: int
    monte_carlo: Callable | None = None  # without one, bcitoolbox can do the job
    fixed: dict = field(default_factory=dict)
    asks: tuple = ()
    levels: range | None = None
    reports: str = "separate"  # as simulated

    def observer(self, values=()):
        return cf.Model(self.models[0], self.fixed | self.truth | dict(values))

    def rows(self, seed, times):
        if callable(self.design):
            return self.design(self.repeats * times, seed)
        return pd.concat([self.design] * self.repeats * times, ignore_index=True)

    def simulate(self, rows, seed):
        model = self.observer().replace(reports=self.reports)
        return cf.simulate(model, rows, seed, tasks=self.asks, levels=self.levels)

    def to_fit(self):
        free = dict.fromkeys(self.truth, cf.Free()) if self.monte_carlo else {}
        return [cf.Model(name, self.fixed | free) for name in self.models]


def crossed(**columns):
    return pd.DataFrame(product(*columns.values()), columns=list(columns))


def two_intervals(conflicts):
    """Standards with each conflict, and with each cue alone, against a test with none."""
    standards = [*((gap / 2, -gap / 2) for gap in conflicts), (0, np.nan), (np.nan, 0)]
    rows = [(v, a, test + 0 * v, test + 0 * a) for v, a in standards for test in range(-12, 13, 3)]
    return pd.DataFrame(rows, columns=["stim_visual", "stim_auditory", "test_visual", "test_auditory"])


def by_trials(observe):
    return partial(mc.fit_trials, observe)


def learner(name, trials, fixed=(), asks=()):
    truth, design, step = LEARNERS[name]
    peer = partial(mc.fit_sequence, step, joint=not asks)
    free = {key: value for key, value in truth.items() if key not in fixed} | LAPSE
    task = "reach" if name.startswith("kalman") else "estimate, same" if asks else "estimate"
    return Experiment(task, [name], free, design, trials, peer, {key: truth[key] for key in fixed}, asks)


def body(name):
    values = cf.body_model(name).params
    fitted = ("p_", "sigma_body", "sigma_visual", "coupling")
    truth = {key: value for key, value in values.items() if key.startswith(fitted)} | LAPSE
    touches = {"stim_visual_skin": [-30, 30], "stim_body_skin": 0, "stim_visual_gap": 0}
    design = cf.hand_design([60, 160, 320], [0, 500], **touches, stim_visual_form=1)
    fixed = {key: value for key, value in values.items() if key not in truth}
    asks = ("resp_body_x", "resp_body_skin")
    return Experiment("estimate", [name], truth, design, 30, by_trials(partial(mc.body, name)), fixed, asks)


STRATEGIES = RULES[::-1]  # matching first
COUNTS = {"p_common": 0.6, "sigma_visual": 0.9, "sigma_auditory": 0.35, "prior_mean": 1.8, "prior_sd": 1.5}
IN_SPACE_AND_TIME = {name if name == "p_common" else f"{name}_x": value for name, value in A8.items()}
IN_SPACE_AND_TIME |= {"sigma_visual_t": 60, "sigma_auditory_t": 30, "prior_sd_t": 200}
FEW = [-12, 0, 12]
TIMES = {"visual_t": [0], "auditory_t": [-200, -80, 0, 80, 200]}
PAIRS = cf.factorial({"visual": POSITIONS, "auditory": POSITIONS}, alone=False)
HEADINGS = cf.factorial({"visual": [-20, -10, -5, -2, 0, 2, 5, 10, 20], "auditory": [-10, -5, 0, 5, 10]})
RATINGS = {"rating_slope": 4, "rating_cut": -0.5} | {f"rating_gap_{place}": 0.8 for place in range(2, 7)}

EXPERIMENTS = {
    "causal": Experiment("estimate", STRATEGIES, A8, DESIGN, 58, reports="joint"),
    "causal-counts": Experiment(
        "level",
        STRATEGIES,
        COUNTS,
        cf.factorial({"visual": [1, 2, 3, 4], "auditory": [1, 2, 3, 4]}),
        30,
        levels=range(5),
    ),
    "causal-unity": Experiment("estimate, same", STRATEGIES, A8, DESIGN, 30, asks=("estimate", "same")),
    "causal-sides": Experiment(
        "side, same",
        ["causal-averaging"],
        NOISE | {"p_common": 0.5} | LAPSE,
        HEADINGS,
        20,
        by_trials(mc.causal),
        {"prior_mean": 0, "prior_sd": 15},
        ("side_visual", "side_auditory", "same"),
    ),
    "causal-ratings": Experiment(
        "rating",
        ["causal-averaging"],
        {"sigma_auditory": 5, "p_common": 0.5} | RATINGS | LAPSE,
        PAIRS,
        24,
        by_trials(mc.causal_rating),
        {"sigma_visual": 2, "prior_mean": 0, "prior_sd": 15},
        ("rating_same",),
    ),
    "three-cues": Experiment(
        "estimate",
        STRATEGIES,
        A8 | {"sigma_tactile": 3.5},
        cf.factorial(dict.fromkeys(("visual", "auditory", "tactile"), FEW)),
        15,
    ),
    "two-dimensions": Experiment(
        "estimate",
        STRATEGIES,
        IN_SPACE_AND_TIME,
        cf.factorial({"visual_x": FEW, "auditory_x": FEW} | TIMES, alone=False),
        15,
    ),
    "fusion": Experiment(
        "estimate", ["fusion", "segregation"], NOISE | {"prior_mean": 0, "prior_sd": 15}, DESIGN, 30
    ),
    "fusion-intervals": Experiment(
        "two-interval",
        ["fusion"],
        NOISE | LAPSE,
        two_intervals([-6, -3, 0, 3, 6]),
        20,
        by_trials(mc.fusion),
        {"prior_sd": np.inf},
    ),
    "switching": Experiment(
        "estimate", ["switching"], NOISE | LAPSE, DESIGN, 30, by_trials(mc.switching), {"prior_sd": np.inf}
    ),
    "fixed-criterion": Experiment(
        "side, same",
        ["fixed-criterion"],
        NOISE | {"criterion": 8} | LAPSE,
        HEADINGS,
        20,
        by_trials(mc.fixed_criterion),
        {"prior_sd": np.inf},
        ("side_visual", "side_auditory", "same"),
    ),
    "coupling": Experiment(
        "estimate", ["coupling"], NOISE | {"coupling_sd": 4} | LAPSE, DESIGN, 30, by_trials(mc.coupling)
    ),
    "robust-likelihood": Experiment(
        "two-interval",
        ["robust-likelihood"],
        NOISE | {"p_outlier": 0.2} | LAPSE,
        two_intervals([-24, -12, -6, 0, 6, 12, 24]),
        20,
        by_trials(mc.robust_likelihood),
        {"outlier_sd_visual": 15},
    ),
    "growing-noise": Experiment(
        "estimate",
        ["causal-averaging"],
        NOISE | {"p_common": 0.5, "prior_sd": 15, "weber_visual": 0.04, "weber_auditory": 0.03} | LAPSE,
        DESIGN,
        30,
        by_trials(mc.growing_noise),
        {"prior_mean": 0},
    ),
    "asynchrony": Experiment(
        "same",
        ["asynchrony"],
        {f"sigma_asynchrony[noise={level}]": sd for level, sd in enumerate([110, 140, 180])}
        | {"p_common": 0.7}
        | LAPSE,
        crossed(stim_asynchrony=range(-450, 451, 150), noise=range(3)),
        12,
        by_trials(mc.asynchrony),
        {"prior_sd": 350},
    ),
    "body-single": body("body-single"),
    "body-dual": body("body-dual"),
    "kalman": learner("kalman", 500),
    "remapping": learner("remapping", 500, fixed=["bias_sd_visual"]),
    "learned-coupling": learner("learned-coupling", 500),
    "aftereffect": learner("aftereffect", 500, asks=("resp_auditory", "same")),
}
