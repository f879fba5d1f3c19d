"""Ernst & Di Luca (2011) on integration: figures 12.1, 12.5 and 12.6."""

from math import inf

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.stats import norm

from cuefit.figures.style import COLOURS
from cuefit.gallery.entry import Entry, diagonal, holds, name_axes, near, panels
from cuefit.model import Model
from cuefit.prediction.predict import predict

SCHEMATIC = "The chapter's figure is a schematic with no values, so the parameters are ours."
NOISE = {"sigma_visual": 2.0, "sigma_haptic": 1.0}
CONFLICT = pd.DataFrame({"stim_visual": [3.0], "stim_haptic": [-3.0]})
REACH = 9
VISUAL, HAPTIC = np.meshgrid(*[np.linspace(-REACH, REACH, 181)] * 2)
LIKELIHOOD = norm.pdf(VISUAL, 3, NOISE["sigma_visual"]) * norm.pdf(HAPTIC, -3, NOISE["sigma_haptic"])


def fusion() -> Entry:
    design = pd.DataFrame({"stim_visual": [52, np.nan, 52], "stim_haptic": [np.nan, 58, 58]})
    predicted = predict(Model("fusion", {"sigma_visual": 2, "sigma_haptic": 3, "prior_sd": inf}), design)
    means, sds = (
        predicted[f"{moment}_visual"].fillna(predicted[f"{moment}_haptic"]) for moment in ("mean", "sd")
    )
    figure, (axes,) = panels(1, 1, (5.5, 3))
    size = np.linspace(44, 68, 300)
    for name, mean, sd, colour in zip(["vision", "touch", "both"], means, sds, COLOURS, strict=False):
        axes.plot(size, norm.pdf(size, mean, sd), color=colour, label=name)
    name_axes(axes, "Estimates of size", "size (mm)", "density")
    claims = [
        near("weight of vision, equation 12.2", 9 / 13, (58 - means[2]) / 6, 1e-9),
        near("variance with both cues, equation 12.3", 36 / 13, sds[2] ** 2, 1e-9),
    ]
    return Entry(
        "Fusion (Ernst & Di Luca, figure 12.1)", f"{SCHEMATIC} The SDs are 2 and 3 mm.", claims, figure
    )


def coupling() -> Entry:
    figure, axes = panels(3, 3, (2.6, 2.6))
    claims = []
    for row, width in enumerate([inf, 3.0, 0.0]):
        predicted = predict(Model("coupling", NOISE | {"coupling_sd": width}), CONFLICT).iloc[0]
        prior = norm.pdf(VISUAL - HAPTIC, 0, np.clip(width, 0.1, 1e6))
        _draw_inference(axes[3 * row : 3 * row + 3], prior, predicted, f"coupling_sd {width:g}")
        moves = 3 - predicted["mean_visual"], predicted["mean_haptic"] + 3
        claims.append(
            near(
                f"strength at coupling_sd {width:g}, equation 12.9", 5 / (5 + width**2), sum(moves) / 6, 1e-9
            )
        )
        if width < inf:
            angles = np.degrees([np.arctan(1 / 4), np.arctan2(moves[1], moves[0])])
            claims.append(
                near(f"direction at coupling_sd {width:g}, equation 12.8", angles[0], angles[1], 1e-9)
            )
    basis = f"{SCHEMATIC} As there, vision's SD is twice that of touch. The arrow leads to the percept."
    return Entry("The coupling prior (Ernst & Di Luca, figure 12.5)", basis, claims, figure)


def breakdown() -> Entry:
    window = {"coupling_sd": "sqrt(1 + (0.03 * delay)**2)", "p_common": 0.8, "prior_sd": 30}
    model, delays = Model("robust-coupling", NOISE | window), [0, 100, 400]
    figure, axes = panels(4, 3, (2.6, 2.6))
    for _, predicted in predict(
        model, CONFLICT.merge(pd.Series(delays, name="delay"), how="cross")
    ).iterrows():
        width, first = np.hypot(1, 0.03 * predicted["delay"]), 3 * delays.index(predicted["delay"])
        prior = 0.8 * norm.pdf(VISUAL - HAPTIC, 0, width) + 0.2 * norm.pdf(
            VISUAL - HAPTIC, 0, 30 * np.sqrt(2)
        )
        _draw_inference(axes[first : first + 3], prior, predicted, f"delay {predicted['delay']:g} ms")

    def closed(gap: np.ndarray | float, delay: np.ndarray | float) -> np.ndarray:
        design = pd.DataFrame({"stim_visual": gap / 2, "stim_haptic": -gap / 2, "delay": delay})
        predicted = predict(model, design)
        return np.asarray(1 - (predicted["mean_visual"] - predicted["mean_haptic"]) / gap)

    gaps, lags = np.linspace(0.5, 20, 40), np.linspace(-400, 400, 41)
    by_gap, by_lag = closed(gaps, 0), closed(2, lags)
    axes[9].plot(gaps, by_gap, color=COLOURS[0])
    axes[10].plot(lags, by_lag, color=COLOURS[0])
    name_axes(axes[9], "Breakdown with conflict", "discrepancy", "share of the gap closed")
    name_axes(axes[10], "Window of integration", "delay (ms)")
    axes[11].remove()
    claims = [
        holds(
            "share closed at a discrepancy of 0.5 and 20",
            "breaks down",
            by_gap[[0, -1]],
            by_gap[-1] < 0.05 * by_gap[0],
        ),
        holds(
            "share closed at a delay of 0 and 400 ms",
            "fades with delay",
            by_lag[[20, -1]],
            (np.diff(by_lag[20:]) < 0).all(),
        ),
    ]
    basis = f"{SCHEMATIC} The model is robust-coupling, with a width that grows with the delay."
    return Entry("The breakdown of integration (Ernst & Di Luca, figure 12.6)", basis, claims, figure)


def _draw_inference(axes: list[Axes], prior: np.ndarray, predicted: pd.Series, label: str) -> None:
    """Likelihood, prior and posterior over the two signals, with the model's percept."""
    pictures = {"likelihood": LIKELIHOOD, f"prior, {label}": prior, "posterior": LIKELIHOOD * prior}
    for each, (title, picture) in zip(axes, pictures.items(), strict=True):
        extent = (-REACH, REACH, -REACH, REACH)
        each.imshow(
            np.sqrt(picture / picture.max()), "Blues", vmin=0, vmax=1.3, origin="lower", extent=extent
        )
        diagonal(each)
        name_axes(each, title, "visual signal", "haptic signal" if each is axes[0] else "")
    percept = predicted["mean_visual"], predicted["mean_haptic"]
    for each in (axes[0], axes[2]):
        each.plot(3, -3, "x", color="black")
    axes[2].plot(*percept, "o", color=COLOURS[1], ms=4)
    axes[2].annotate("", percept, (3, -3), arrowprops={"arrowstyle": "->", "color": COLOURS[1]})
