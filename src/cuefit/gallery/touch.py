"""Samad (2016) on localisation: chapters 3 and 4, and table A.8."""

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind

from cuefit.analyses.fit.run import fit
from cuefit.figures.style import COLOURS
from cuefit.gallery.entry import Claim, Entry, diagonal, holds, name_axes, near, panels
from cuefit.model import Model
from cuefit.prediction.predict import predict
from cuefit.prediction.simulate import simulate
from cuefit.trials.designs import factorial
from cuefit.wording import shown

POSITIONS = [-24, -12, 0, 12, 24]
DESIGN = factorial({"visual": POSITIONS, "tactile": POSITIONS})
SKIN = {"p_common": 0.95, "sigma_visual": 2.97, "sigma_tactile": 8.83, "prior_sd": 13.5}
LEARNING = {"rate": 0.003, "retention": 0.99}
OURS = "We do not have the raw data, and the chapter gives no fitted parameters, so this is a simulation."

A8 = {"p_common": 0.5, "sigma_visual": 2, "sigma_tactile": 5, "prior_sd": 15}
BCIT_RUNS = {
    "p_common": (0.38, 0.67),
    "sigma_visual": (1.91, 2.11),
    "sigma_tactile": (4.51, 5.71),
    "prior_sd": (13.7, 18),
}


def _listed(params: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:g}" for name, value in params.items())


def ventriloquism() -> Entry:
    predicted = predict(Model("causal-matching", SKIN), DESIGN)
    gap = predicted["stim_visual"] - predicted["stim_tactile"]
    apart = predicted[abs(gap) > 0].assign(disparity=abs(gap))
    for cue, sign in (("tactile", 100), ("visual", -100)):
        apart[cue] = sign * (apart[f"mean_{cue}"] - apart[f"stim_{cue}"]) / gap
    by_disparity = apart.groupby("disparity")[["tactile", "visual"]].mean()
    touch, sight = predicted[predicted["stim_visual"].isna()], predicted[predicted["stim_tactile"].isna()]

    figure, (biases, alone) = panels(1, 2, (3.8, 3))
    for cue, part, colour in zip(["tactile", "visual"], [touch, sight], COLOURS, strict=False):
        biases.plot(by_disparity[cue], "o-", color=colour, label=cue)
        alone.errorbar(POSITIONS, part[f"mean_{cue}"], part[f"sd_{cue}"], fmt="o-", color=colour, label=cue)
    diagonal(alone)
    name_axes(biases, "Bias toward the other cue", "disparity (°)", "bias (%)")
    name_axes(alone, "One cue alone, ± SD", "position (°)", "percept (°)")
    claims = [
        near("SD of touch alone (°)", 6.18, touch["sd_tactile"].mean(), 0.47),
        near("SD of vision alone (°)", 2.83, sight["sd_visual"].mean(), 0.46),
        near("compression of touch", -0.3, np.polyfit(POSITIONS, touch["mean_tactile"], 1)[0] - 1, 0.03),
        near("bias of touch (%)", 51.3, apart["tactile"].mean(), 2),
        near("bias of vision (%)", 5.5, apart["visual"].mean(), 2),
        near(
            "slope of the bias of touch (% a degree)",
            -0.89,
            np.polyfit(apart["disparity"], apart["tactile"], 1)[0],
            0.3,
        ),
        Claim("Nagelkerke's R²", "0.812", "needs the raw data", False),
    ]
    basis = (
        f"{OURS} The parameters are ours, for causal-matching: {_listed(SKIN)}. They were chosen to match the"
        " first four rows, so only the next two are predictions."
    )
    return Entry("Ventriloquism on the skin (Samad, chapter 3)", basis, claims, figure)


def _session(disparity: float) -> pd.DataFrame:
    """Test, exposure, and test again with a top-up after every 40 trials."""
    rng = np.random.default_rng(0)

    def exposure(size: int) -> pd.DataFrame:
        places = rng.choice(POSITIONS[:-1], size) + 6
        return pd.DataFrame({"stim_visual": places + disparity / 2, "stim_tactile": places - disparity / 2})

    before, after = (
        pd.concat([DESIGN] * 12).sample(frac=1, random_state=rng).assign(phase=name)
        for name in ("pre", "post")
    )
    topped_up = [part for start in range(0, 420, 40) for part in (after[start : start + 40], exposure(9))]
    return pd.concat([before, exposure(400), *topped_up[:-1]], ignore_index=True)


def _shift(table: pd.DataFrame, column: str) -> float:
    errors = (table[column] - table["stim_tactile"])[table["stim_visual"].isna()]
    return float(errors[table["phase"] == "post"].mean() - errors[table["phase"] == "pre"].mean())


def aftereffect() -> Entry:
    model, rng = Model("aftereffect-matching", SKIN | LEARNING), np.random.default_rng(1)
    figure, (course, groups) = panels(1, 2, (4, 3))
    expected, people = [], []
    for number, (name, disparity) in enumerate(
        {"vision toward the elbow": 12, "toward the wrist": -12}.items()
    ):
        predicted = predict(model, design := _session(disparity))
        expected.append(_shift(predicted, "mean_tactile"))
        people.append(
            [_shift(simulate(model, design, rng, tasks="resp_tactile"), "resp_tactile") for _ in range(18)]
        )
        course.plot(predicted["state_shift_tactile"], color=COLOURS[number], lw=0.9, label=name)
        groups.plot(number + np.linspace(-0.15, 0.15, 18), people[-1], "o", ms=3, color=COLOURS[number])
        groups.plot([number - 0.25, number + 0.25], [expected[-1]] * 2, color="black", label="expected")
    course.margins(y=0.25)
    course.axvspan(420, 820, color="#eeeeee", zorder=0)
    groups.set_xticks([0, 1], ["elbow", "wrist"])
    name_axes(course, "The shift of touch (grey: exposure)", "stimulus", "shift (°)")
    name_axes(groups, "18 simulated people a group", "direction of vision", "post − pre, touch alone (°)")
    spread = predicted["sd_tactile"][predicted["stim_visual"].isna()].mean() * np.sqrt(2 / 60)
    claims = [
        holds("shift of the two groups (°)", "toward vision", expected, expected[0] > 0 > expected[1]),
        near("Cohen's d, expected", 0.91, (expected[0] - expected[1]) / spread, 0.1),
        near("t(34), one simulated experiment", 2.72, float(ttest_ind(*people).statistic), 2),
    ]
    basis = (
        f"{OURS} The rule and the parameters are ours: those of chapter 3, with {_listed(LEARNING)}, chosen"
        " to match the effect size. The simulated people are all alike, so real shifts were probably larger."
    )
    return Entry("The aftereffect on the skin (Samad, chapter 4)", basis, claims, figure)


def table_a8() -> Entry:
    trials = simulate(Model("causal-matching", A8), DESIGN, 1, repeats=58)
    fits = fit([f"causal-{rule}" for rule in ("averaging", "selection", "matching")], trials, progress=False)
    best = fits.record()
    figure, axes = panels(1, 4, (2.1, 2.6))
    claims = [Claim("best strategy", "causal-matching", best.model, best.model == "causal-matching")]
    for each, (name, (low, high)) in zip(axes, BCIT_RUNS.items(), strict=True):
        estimate = best.estimates[name]
        each.axhline(A8[name], color="#999999", lw=0.8, ls=":")
        each.plot([0, 0], [low, high], color=COLOURS[1], lw=6, solid_capstyle="butt")
        each.errorbar(
            1,
            estimate.value,
            [[estimate.value - estimate.low], [estimate.high - estimate.value]],
            fmt="o",
            color=COLOURS[0],
        )
        each.set(xticks=[0, 1], xticklabels=["BCIT,\n8 runs", "cuefit,\n95%"], xlim=(-0.6, 1.6))
        name_axes(each, name)
        published = f"{low:g} to {high:g}; truth {A8[name]:g}"
        claims.append(Claim(name, published, shown(estimate.value), low <= estimate.value <= high))
    basis = (
        "The published table is a simulation, and this is another with its design and its true parameters."
    )
    return Entry("Parameter recovery (Samad, table A.8)", basis, claims, figure)
