"""Ernst & Di Luca (2011) on learning: figures 12.7 and 12.8."""

from itertools import product

import numpy as np
import pandas as pd

from cuefit.figures.style import COLOURS
from cuefit.gallery.entry import Entry, diagonal, holds, name_axes, near, panels
from cuefit.gallery.integration import SCHEMATIC
from cuefit.model import Model
from cuefit.prediction.predict import predict

STEP = np.repeat([0.0, 8.0, 0.0], [60, 50, 50])
RECALIBRATION = {
    "sigma_visual": 2,
    "sigma_haptic": 1,
    "coupling_sd": 1,
    "bias_sd_visual": 1,
    "bias_sd_haptic": 2,
}
GAP = 6.0


def _estimate(rotation: np.ndarray, **params: float) -> np.ndarray:
    model = Model("kalman", {"mapping_sd": 1, "sigma_feedback": 3, "drift_sd": 0} | params)
    return -predict(model, pd.DataFrame({"rotation": rotation}))["mean_reach"].to_numpy()


def _rate(errors: np.ndarray) -> float:
    """The exponent with which errors die away."""
    return float(-np.polyfit(range(8), np.log(errors[:8]), 1)[0])


def _step_rate(estimate: np.ndarray) -> float:
    return _rate((STEP - estimate)[60:])


def adaptation() -> Entry:
    figure, axes = panels(2, 2, (3.8, 2.4))
    claims, rates = [], {}
    for each, (blur, doubt) in zip(axes, product([3, 8], [1, 2]), strict=True):
        estimate = _estimate(STEP, sigma_feedback=blur, mapping_sd=doubt)
        gain = doubt**2 / (doubt**2 + blur**2)
        rates[blur, doubt] = _step_rate(estimate)
        each.plot(np.arange(160) + 1, STEP, "k--", lw=0.8, label="mapping" if each is axes[0] else "")
        each.plot(np.arange(160) + 1, estimate, color=COLOURS[0], label="estimate" if each is axes[0] else "")
        name_axes(each, f"sigma_feedback {blur}, mapping_sd {doubt}", "trial", "offset")
        claims.append(
            near(f"rate at K = {gain:.3f}, equation 12.13", -np.log(1 - gain), rates[blur, doubt], 1e-9)
        )
    usual, walking = rates[3, 1], _step_rate(_estimate(STEP, drift_sd=1))
    jitter = np.random.default_rng(0).normal(0, 3, len(STEP))
    jittered = _step_rate(_estimate(STEP + jitter) - _estimate(jitter))
    claims += [
        holds(
            "rate with sharp and blurred feedback", "blur slows it", [usual, rates[8, 1]], rates[8, 1] < usual
        ),
        holds("rate without and with a random walk", "it speeds it", [usual, walking], walking > usual),
        holds(
            "rate without and with stationary jitter",
            "no change",
            [usual, jittered],
            np.isclose(usual, jittered),
        ),
    ]
    basis = f"{SCHEMATIC} The phases are the chapter's. Rates are measured on the predicted curves."
    return Entry("Adaptation to a step (Ernst & Di Luca, figure 12.7)", basis, claims, figure)


def _recalibrate(**changes: float) -> pd.DataFrame:
    design = pd.DataFrame({"stim_visual": [GAP / 2] * 200, "stim_haptic": -GAP / 2})
    predicted = predict(Model("remapping", RECALIBRATION | {"world_sd": 0} | changes), design)
    return predicted.assign(total=predicted["state_bias_visual"] - predicted["state_bias_haptic"])


def remapping() -> Entry:
    usual, swapped = _recalibrate(), _recalibrate(sigma_visual=1, sigma_haptic=2)
    doubting, loose = _recalibrate(world_sd=1), _recalibrate(coupling_sd=2.5)
    figure, (plane, biases, totals) = panels(1, 3, (3.3, 3.2))
    early, trial = usual[:25], np.arange(25) + 1
    diagonal(plane)
    plane.plot(GAP / 2, -GAP / 2, "kx", label="measurement")
    for time, shade in zip([1, 3, 6, 12, 24], np.linspace(0.25, 1, 5), strict=True):
        centre = usual["state_bias_visual"][time], usual["state_bias_haptic"][time]
        plane.axline(centre, slope=1, color=COLOURS[1], lw=0.8, alpha=shade, label="coupling prior")
    plane.plot(
        early["state_bias_visual"], early["state_bias_haptic"], ".-", color=COLOURS[0], lw=0.8, label="bias"
    )
    plane.plot(
        early["mean_visual"], early["mean_haptic"], ".", color=COLOURS[2], label="percept of the world"
    )
    plane.set(xlim=(-6, 6), ylim=(-6, 6), aspect="equal")
    name_axes(plane, "The prior moves to the measurement", "visual signal", "haptic signal")
    for cue, colour in zip(["visual", "haptic"], COLOURS, strict=False):
        biases.plot(trial, early[f"state_bias_{cue}"], color=colour, label=cue)
    name_axes(biases, "The bias prior shares it out", "trial", "estimated bias")
    courses = {"as on the left": usual, "weaker coupling": loose, "world_sd 1": doubting}
    for (name, course), colour in zip(courses.items(), COLOURS[2:], strict=False):
        totals.plot(trial, course["total"][:25], color=colour, label=name)
    name_axes(totals, "Speed and extent", "trial", "total recalibration")

    shares = [-each["state_bias_haptic"][5] / each["total"][5] for each in (usual, swapped)]
    ends = [each["total"].iloc[-1] for each in (usual, doubting)]
    rates = [_rate(GAP - each["total"].to_numpy()) for each in (usual, loose)]
    strengths = [each["strength"][0] for each in (usual, loose)]
    claims = [
        holds(
            "touch's share, and with the noises swapped",
            "set by the bias prior alone",
            shares,
            np.allclose(shares, 0.8),
        ),
        near("total recalibration in the end", GAP, ends[0], 1e-6),
        holds("the same without and with world_sd", "it is less", ends, ends[1] < ends[0]),
        holds(
            f"rate at a strength of {strengths[0]:.2f} and {strengths[1]:.2f}",
            "stronger fusion, slower adaptation",
            rates,
            strengths[0] > strengths[1] and rates[0] < rates[1],
        ),
    ]
    basis = f"{SCHEMATIC} As there, touch is the likelier to be biased, and every trial is the same."
    return Entry("From integration to remapping (Ernst & Di Luca, figure 12.8)", basis, claims, figure)
