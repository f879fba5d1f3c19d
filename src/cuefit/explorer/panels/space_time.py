"""Where and when each cue seems to be: the joint distribution of its percept in two dimensions."""

from collections.abc import Iterator
from functools import cache
from typing import ClassVar

import numpy as np
from contourpy import contour_generator

from cuefit.binding.binding import Binding
from cuefit.engines.select import engine_for
from cuefit.explorer.panels.inputs import Normal, encodings, moments, prior
from cuefit.explorer.panels.one_dimension import SUMMARIES, TOGGLES, value_text
from cuefit.explorer.panels.panel import (
    PRIOR_COLOUR,
    Axes,
    Example,
    Numbers,
    Panel,
    Setting,
    View,
    colour_of,
)
from cuefit.figures.chart import Chart, Plot, Series
from cuefit.parameters import Signal

NODES, BINS, BLUR = 2**14, 64, 1.3  # the blur is in bins
SHARES = 0.5, 0.9  # of the trials, inside each ring
AXIS_LABELS = {"x": "position (x)", "t": "time (t)"}


class SpaceTime(Panel):
    title = "Space and time"
    about = (
        "A gap in time weakens the pull in space, and the other way round. Rings hold 50% and 90% of trials."
    )
    model = "causal-averaging"
    stimuli: ClassVar[Numbers] = {
        "visual_x": -6,
        "auditory_x": 8,
        "visual_t": 8,
        "auditory_t": -6,
    }
    axes: ClassVar[Axes] = {"x": (-40, 40), "t": (-40, 40)}
    values: ClassVar[Numbers] = {
        **{"sigma_visual_x": 3, "sigma_auditory_x": 8, "prior_sd_x": 16},
        **{"sigma_visual_t": 8, "sigma_auditory_t": 3, "prior_sd_t": 16},
    }
    extras = ("outlier_sd_auditory_x",)
    any_dimensions = True
    toggles = TOGGLES
    shown = ("response", "encoding", "prior", "mean", "values")

    def like(self, trial: Example) -> Setting | None:
        return (trial.stimuli, trial.axes) if len(trial.axes) == 2 else None

    def chart(self, view: View) -> Chart:
        binding, dimensions = view.binding, list(view.axes)
        (predicted, readings), encoded, percepts = moments(binding), encodings(binding), _percepts(binding)
        series, captions = [], []
        for cue in binding.setup.cues:
            pair = [Signal(cue, dimension) for dimension in dimensions]
            if not set(pair) <= encoded.keys():
                continue
            colour = colour_of(binding.setup, pair[0])
            x, y, density = _density(*map(percepts.__getitem__, pair))
            for ring in _rings(x, y, density):
                series.append(Series("response", "area", ring[:, 0], ring[:, 1], colour, in_key=False))
                series.append(Series("response", "solid", ring[:, 0], ring[:, 1], colour, cue))
            series.append(
                Series("encoding", "dashed", *_ellipse(*map(encoded.__getitem__, pair)), colour, cue)
            )
            series.append(Series("stimulus", "triangle", *(view.stimuli[s.name] for s in pair), colour, cue))  # type: ignore[call-arg, arg-type]
            summaries = {"mean": [predicted[f"mean_{s.name}"] for s in pair], "mode": _peak(x, y, density)}
            for name, (across, up) in summaries.items():
                series.append(Series(name, SUMMARIES[name], across, up, colour, cue))
                text = ", ".join(map(value_text, (across, up), view.axes.values()))
                if name in view.show and "values" in view.show:
                    captions.append((name, f"{cue} {name} ({text})", colour))
        first, second = (prior(binding, dimension) for dimension in dimensions)
        if first and second:
            series.append(Series("prior", "dotted", *_ellipse(first, second), PRIOR_COLOUR))
        labels = [AXIS_LABELS.get(dimension, dimension) for dimension in dimensions]
        wide, high = map(view.ends, dimensions)
        for at, (name, text, colour) in enumerate(captions):  # in a corner, as the rings leave no room
            height = high[1] - (high[1] - high[0]) * 0.05 * (at + 0.7)
            series.append(Series(name, "text", wide[0], height, colour, text=text, in_key=False))
        shown = [each for each in series if each.name in (*view.show, "stimulus")]
        return Chart([Plot("", labels[0], labels[1], wide, high, shown)], readings)


def _percepts(binding: Binding) -> dict[Signal, np.ndarray]:
    """The percepts on many trials whose noise is evenly spread, so the picture never flickers."""
    engine = engine_for(binding)
    ((_, shown),) = engine.by_signature()
    drawn, signature = engine.draw(shown, _noise(len(shown.data))), shown.signature
    logged = binding.setup.log_dimensions
    return {
        s: np.exp(x) if s.dimension in logged else x for s, x in zip(signature.present, drawn, strict=False)
    }


@cache
def _noise(signals: int) -> list[np.ndarray]:
    """A normal value for each signal, and a uniform one for the decision rule."""
    from scipy.special import ndtri
    from scipy.stats.qmc import Sobol

    *normal, uniform = Sobol(signals + 1, scramble=False).random(NODES).T + 0.5 / NODES
    return [*ndtri(np.array(normal)), uniform]


def _density(across: np.ndarray, up: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The centres of the bins along each axis, and the smoothed counts (up, across)."""
    centres, bins = [], []
    for values in (across, up):
        step = (np.ptp(values) or 1e-9) / (BINS - 7)
        centres.append(values.min() + step * (np.arange(BINS) - 3))
        bins.append(np.rint((values - centres[-1][0]) / step).astype(int))
    counts = np.bincount(bins[1] * BINS + bins[0], minlength=BINS**2).reshape(BINS, BINS)
    blur = np.exp(-((np.subtract.outer(np.arange(BINS), np.arange(BINS)) / BLUR) ** 2) / 2)
    return centres[0], centres[1], blur @ counts @ blur


def _rings(x: np.ndarray, y: np.ndarray, density: np.ndarray) -> Iterator[np.ndarray]:
    """The borders of the smallest regions that hold each of `SHARES`."""
    falling, contours = np.sort(density, axis=None)[::-1], contour_generator(x, y, density)
    for level in np.interp(SHARES, np.cumsum(falling) / falling.sum(), falling):
        yield from map(np.asarray, contours.lines(level))


def _peak(x: np.ndarray, y: np.ndarray, density: np.ndarray) -> list[float]:
    """The centre of the highest hill's top, which is steadier than its highest bin."""
    row, column = np.unravel_index(density.argmax(), density.shape)
    near = np.outer(abs(np.arange(BINS) - row) < 7, abs(np.arange(BINS) - column) < 7)
    top = near * np.maximum(density - 0.85 * density.max(), 0)
    return [np.average(x, weights=top.sum(axis=0)), np.average(y, weights=top.sum(axis=1))]


def _ellipse(across: Normal, up: Normal) -> tuple[np.ndarray, np.ndarray]:
    """The outer ring of two independent normals."""
    angles, radius = np.linspace(0, 2 * np.pi, 121), np.sqrt(-2 * np.log(1 - SHARES[-1]))
    return across.at(radius * np.cos(angles)), up.at(radius * np.sin(angles))
