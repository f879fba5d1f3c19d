"""The distribution of the reports of each cue on one kind of trial: continuous, or on a few levels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import floor, log10
from typing import ClassVar

import numpy as np

from cuefit.explorer.panels.inputs import encodings, moments, prior, prior_density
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
from cuefit.explorer.sliders import Travel
from cuefit.figures.chart import Chart, Plot, Series, Style, round_ceiling
from cuefit.observers.shapes import PRIOR_PARTS, PRIOR_SHAPE
from cuefit.parameters import Parameter, Signal, Span
from cuefit.prediction.evaluate import chances
from cuefit.table.trials import Trials
from cuefit.tasks.task import LAPSE, MOTOR_SD

POINTS, CLOSER_POINTS = 801, 161
TOGGLES = {
    "response": "Response",
    "encoding": "Encoding",
    "prior": "Prior",
    "mean": "Mean",
    "mode": "Mode",
    "values": "Values",
}
ALSO_SHOWN = {each.name for each in (LAPSE, MOTOR_SD, *PRIOR_PARTS) if each != PRIOR_SHAPE}
SUMMARIES: dict[str, Style] = {"mean": "square", "mode": "diamond"}


class Continuous(Panel):
    title = "Continuous"
    about = "Where does each cue seem to be? Move the stimuli apart, and see the pull between them give way."
    model = "causal-averaging"
    stimuli: ClassVar[Numbers] = {"visual": -5, "auditory": 7}
    axes: ClassVar[Axes] = {"": (-40, 40)}
    values: ClassVar[Numbers] = {"sigma_visual": 2, "sigma_auditory": 5, "prior_sd": 15}
    extras: ClassVar[Sequence[str]] = ("outlier_sd_auditory",)
    toggles = TOGGLES
    shown: ClassVar[Sequence[str]] = ("response", "encoding", "prior", "mean", "values")
    labels = "position", "probability density"

    def bears_on(self, parameter: Parameter) -> bool:
        return super().bears_on(parameter) or parameter.name in ALSO_SHOWN

    def trials(self, view: View) -> Trials:
        trials = super().trials(view)
        return replace(trials, levels=(), response_range=view.ends())

    def like(self, trial: Example) -> Setting | None:
        on_line = list(trial.axes) == [""] and not trial.period
        return (trial.stimuli, trial.axes) if on_line and not trial.levels else None

    def reports(self, view: View, mean: float, sd: float) -> np.ndarray:
        """Give the reports to draw. More lie around the percept, so that no spike falls between."""
        even = self.extent(view)
        return np.union1d(even, (mean + sd * np.linspace(-5, 5, CLOSER_POINTS)).clip(even[0], even[-1]))

    def extent(self, view: View) -> np.ndarray:
        low, high = view.ends()
        margin = np.diff(view.axes[""]).min() / 2 if view.trials.levels else (high - low) / 8
        return np.linspace(low - margin, high + margin, POINTS)

    def response(
        self, view: View, signal: Signal, x: np.ndarray, chance: np.ndarray, colour: str
    ) -> list[Series]:
        return [
            Series("response", "area", [x[0], *x, x[-1]], [0, *chance, 0], colour, in_key=False),
            Series("response", "solid", x, chance, colour, signal.cue),
        ]

    def mean(self, view: View, percept: float, chance: np.ndarray) -> float:
        lapse = np.asarray(view.binding.by_trial().lapse)[0]
        return float((1 - lapse) * percept + lapse * np.mean(view.trials.response_range))  # type: ignore[arg-type]

    def chart(self, view: View) -> Chart:
        binding, x = view.binding, self.extent(view)
        (predicted, readings), curves, marks = moments(binding), [], []
        for signal, encoding in encodings(binding).items():
            colour = colour_of(binding.setup, signal)
            percept = predicted[f"mean_{signal.name}"]
            reports = self.reports(view, percept, predicted[f"sd_{signal.name}"])
            rows = view.trials.table.iloc[np.zeros(len(reports), int)]
            chance = chances(binding.model, view.trials, rows, f"resp_{signal.name}", reports)
            curves += self.response(view, signal, reports, chance, colour)
            curves.append(Series("encoding", "dashed", x, encoding.density(x), colour, signal.cue))
            summaries = {"mean": self.mean(view, percept, chance), "mode": reports[chance.argmax()]}
            marks.append((signal, colour, summaries))
        if expected := prior(binding, ""):
            curves.append(Series("prior", "dotted", x, prior_density(binding, expected, x), PRIOR_COLOUR))
        curves = [curve for curve in curves if curve.name in view.show]
        top = round_ceiling(max((curve.points[1].max() for curve in curves), default=1))
        rungs = [name for name in SUMMARIES if name in view.show]
        step = 0.065 * top
        for at, (signal, colour, summaries) in enumerate(marks):
            curves.append(
                Series("stimulus", "triangle", view.stimuli[signal.name], -step / 2, colour, signal.cue)
            )
            for rung, name in enumerate(rungs, at * len(rungs)):
                curves += _marked(view, name, summaries[name], top + step * (rung + 0.5), colour, signal.cue)
        y_range = -step, top + step * (len(marks) * len(rungs) + 0.8)
        ticks = view.trials.levels or ()
        return Chart([Plot("", *self.labels, (x[0], x[-1]), y_range, curves, x_ticks=ticks)], readings)


class Discrete(Continuous):
    title = "Discrete"
    about = "How many flashes, and how many beeps? One flash with two beeps often looks like two."
    stimuli: ClassVar[Numbers] = {"visual": 1, "auditory": 2}
    axes: ClassVar[Axes] = {"": (0, 1, 2, 3, 4)}
    values: ClassVar[Numbers] = {
        "p_common": 0.7,
        "sigma_visual": 0.7,
        "sigma_auditory": 0.3,
        "prior_sd": 1.5,
    }
    shown = ("response", "mean", "values")
    labels = "number", "probability"

    def trials(self, view: View) -> Trials:
        return replace(super().trials(view), levels=view.axes[""], response_range=None)

    def like(self, trial: Example) -> Setting | None:
        on_line = list(trial.axes) == [""] and not trial.period
        return (trial.stimuli, {"": trial.levels}) if on_line and trial.levels else None

    def stimulus(self, view: View, name: str) -> tuple[str, Travel]:
        levels = view.axes[""]
        return self.meaning, Travel(levels[0], levels[-1], np.diff(levels).min())

    def scale(self, view: View, dimension: str) -> Span:
        low, high = super().scale(view, dimension)
        return low - (high - low) / 2, high + (high - low) / 2

    def reports(self, view: View, mean: float, sd: float) -> np.ndarray:
        return np.array(view.axes[""])

    def response(
        self, view: View, signal: Signal, x: np.ndarray, chance: np.ndarray, colour: str
    ) -> list[Series]:
        cues = view.binding.setup.cues
        width = 0.7 * np.diff(x).min() / len(cues)
        left = (cues.index(signal.cue) - len(cues) / 2) * width
        return [Series("response", "bars", x, chance, colour, signal.cue, bar=(left, left + width))]

    def mean(self, view: View, percept: float, chance: np.ndarray) -> float:
        return float(chance @ view.axes[""])


def _marked(view: View, name: str, x: float, y: float, colour: str, cue: str) -> Iterator[Series]:
    yield Series(name, SUMMARIES[name], x, y, colour, cue)
    if "values" in view.show:
        yield Series(name, "text", x, y, colour, text=value_text(x, view.axes[""]), in_key=False)


def value_text(value: float, axis: Sequence[float]) -> str:
    """Write a value with as many decimals as can be seen on the axis."""
    decimals = max(0, 2 - floor(log10(axis[-1] - axis[0])))
    return f"{value:z.{decimals}f}".replace("-", "−")
