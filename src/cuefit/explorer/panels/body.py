"""Ownership of a hand, and what goes with it, as the hand moves away and its stroking falls out of step."""

from collections.abc import Mapping
from math import isnan, nan
from typing import ClassVar

import numpy as np
import pandas as pd

from cuefit.explorer.panels.inputs import derived
from cuefit.explorer.panels.panel import (
    CUE_COLOURS,
    PRIOR_COLOUR,
    Axes,
    Example,
    Numbers,
    Panel,
    Setting,
    View,
    require,
)
from cuefit.explorer.sliders import Travel, along
from cuefit.figures.chart import Chart, Plot, Series, round_span
from cuefit.observers import look_up
from cuefit.observers.asynchrony import Asynchrony
from cuefit.observers.body import BodySingle
from cuefit.observers.observer import Observer
from cuefit.parameters import Parameter, Span
from cuefit.prediction.evaluate import chances
from cuefit.prediction.predict import CHANCE_DEPTH, percept_moments
from cuefit.presets import PRESETS, body_model, rubber_hand
from cuefit.table.trials import Trials
from cuefit.tasks.task import LAPSE
from cuefit.trials.designs import hand_design
from cuefit.trials.read import read_trials

POINTS = 63  # two curves and the present setting fill one chunk of the compiled code
CHANCES = (-0.03, 1.03)
BELIEFS = {
    "posterior_common": ("ownership", CUE_COLOURS[0]),
    "posterior_referral": ("referral of touch", CUE_COLOURS[1]),
}
STIMULI = {  # what each is, and its dimension
    "distance": ("from the real hand to the seen one", "x"),
    "asynchrony": ("of the strokes; empty for none", "t"),
    "hand": ("from the midline to the real hand", "x"),
    "form": ("how like a hand the object looks", "form"),
    "mismatch": ("of the seen and felt places on the skin", "skin"),
    "gap": ("of air between the brush and the object", "x"),
}


class RubberHand(Panel):
    title = "Rubber hand"
    about = (
        "The published setting, in mm and ms, needs priors of 10³⁵. Choose robust-coupling for bodily ones."
    )
    model = "causal-averaging"
    stimuli: ClassVar[Numbers] = {"distance": 160, "asynchrony": 0, "hand": 320}
    axes: ClassVar[Axes] = {"x": (0, 400), "t": (-800, 800)}
    extras = ("outlier_sd_visual_x",)
    any_cues = False
    level = 8  # of the nodes: priors this wide make ownership almost a step

    def suits(self, observer: Observer) -> bool:
        return super().suits(observer) and observer.judges_sameness

    def starts(self, model: str) -> Numbers:
        own = (preset for preset in PRESETS if look_up(preset.name)[0] is look_up(model)[0])
        return next(own, rubber_hand()).params  # type: ignore[return-value]

    def stimulus(self, view: View, name: str) -> tuple[str, Travel]:
        if name == "third_arm":
            return "1 if the real hand is in sight too", Travel(0, 1, 1)
        about, dimension = STIMULI[name]
        return about, along(view.ends(dimension))

    def scale(self, view: View, dimension: str) -> Span:
        high = max(map(abs, super().scale(view, dimension)))
        return -high, high

    def others(self, stimuli: Numbers) -> dict[str, float]:
        """Further columns of the design."""
        return {}

    def trials(self, view: View) -> Trials:
        """The present setting, then all distances, and then all asynchronies."""
        require(view.stimuli, "distance", "hand")
        now, (distances, delays) = view.stimuli, _sweeps(view)
        sweeps = ([now["distance"], *distances], now["asynchrony"]), (now["distance"], delays)
        return read_trials(
            pd.concat(hand_design(*each, hand=now["hand"], **self.others(now)) for each in sweeps)
        )

    def chart(self, view: View) -> Chart:
        moments = percept_moments(view.binding, self.level)
        now = view.stimuli
        distances, delays = _sweeps(view)
        measures = {name: (moments[key], colour) for key, (name, colour) in BELIEFS.items() if key in moments}
        drift = {"drift": (now["hand"] - moments["mean_body_x"], PRIOR_COLOUR)}

        def plot(
            title: str, varied: str, shown: Mapping[str, tuple[np.ndarray, str]], y_label: str, height: Span
        ) -> Plot:
            x, first = (distances, 1) if varied == "distance" else (delays, 1 + POINTS)
            series = []
            for name, (y, colour) in shown.items():
                series.append(Series(name, "solid", x, y[first : first + POINTS], colour))
                if not isnan(now[varied]):
                    series.append(Series(name, "circle", now[varied], y[0], colour, in_key=False))
            return Plot(title, varied, y_label, (x[0], x[-1]), height, series)

        moved = round_span(np.append(drift["drift"][0][: 1 + POINTS], 0))
        plots = [
            plot("By distance", "distance", measures, "probability", CHANCES),
            plot("By timing", "asynchrony", measures, "probability", CHANCES),
            plot("The felt hand", "distance", drift, "drift toward the seen hand", moved),
        ]
        return Chart(plots, {name: y[0] for name, (y, _) in (measures | drift).items()})


class Body(RubberHand):
    title = "Body"
    about = "With two inferences, ownership, referred touch and drift can come apart. Try a form of 0."
    model = "body-dual"
    stimuli: ClassVar[Numbers] = {
        **RubberHand.stimuli,
        "form": 1,
        "mismatch": 0,
        "gap": 0,
        "third_arm": 0,
    }
    axes: ClassVar[Axes] = {**RubberHand.axes, "skin": (-120, 120), "form": (0, 1)}
    level = 4

    def suits(self, observer: Observer) -> bool:
        return isinstance(observer, BodySingle)

    def starts(self, model: str) -> Numbers:
        return body_model(model).params  # type: ignore[return-value]

    def others(self, stimuli: Numbers) -> dict[str, float]:
        return {
            "stim_visual_form": stimuli["form"],
            "stim_visual_skin": stimuli["mismatch"],
            "stim_body_skin": 0 * stimuli["mismatch"],
            "stim_visual_gap": stimuli["gap"],
            "stim_real_x": stimuli["hand"] if stimuli["third_arm"] > 0 else nan,
        }

    def like(self, trial: Example) -> Setting | None:
        def at(signal: str, less: str = "") -> float:
            value = trial.stimuli.get(signal, nan)
            return float(value - at(less) if less else value)

        stimuli = {
            "distance": at("body_x", "visual_x"),
            "asynchrony": at("visual_t", "body_t"),
            "hand": at("body_x"),
            "form": at("visual_form"),
            "mismatch": at("visual_skin", "body_skin"),
            "gap": at("visual_gap"),
            "third_arm": float(not isnan(at("real_x"))),
        }
        reach = {name: high - low for name, (low, high) in trial.axes.items()}
        axes = {name: (-reach[name], reach[name]) for name in ("t", "skin") if name in reach}
        ends = sorted((0, np.copysign(reach["x"], stimuli["distance"])))
        return stimuli, axes | {"x": tuple(ends)}


class Timing(Panel):
    title = "Timing"
    about = (
        "Were the seen and the felt touch one event? More noise widens the window, as does a higher prior."
    )
    model = "asynchrony"
    meaning = "of the seen and the felt touch"
    stimuli: ClassVar[Numbers] = {"asynchrony": 150}
    axes: ClassVar[Axes] = {"": (-500, 500)}
    values: ClassVar[Numbers] = {
        "p_common": 0.8,
        "sigma_asynchrony": 110,
        "prior_sd": 290,
        "criterion": 250,
    }

    def suits(self, observer: Observer) -> bool:
        return isinstance(observer, Asynchrony)

    def bears_on(self, parameter: Parameter) -> bool:
        return super().bears_on(parameter) or parameter == LAPSE

    def like(self, trial: Example) -> Setting | None:
        return trial.stimuli, trial.axes

    def chart(self, view: View) -> Chart:
        binding, (low, high) = view.binding, view.ends()
        ((name, now),), offsets = view.stimuli.items(), np.linspace(low, high, 2 * POINTS + 1)
        rows = view.trials.table.iloc[np.zeros(len(offsets) + 1, int)].assign(
            **{f"stim_{name}": np.append(now, offsets)}
        )
        yes, label = chances(binding.model, view.trials, rows, "same", 1.0, CHANCE_DEPTH), "chance of “yes”"
        series = [
            Series(label, "solid", offsets, yes[1:], CUE_COLOURS[0], in_key=False),
            Series(label, "circle", now, yes[0], CUE_COLOURS[0], in_key=False),
        ]
        return Chart(
            [Plot("", name, "probability", (low, high), CHANCES, series)], {label: yes[0]} | derived(binding)
        )


def _sweeps(view: View) -> list[np.ndarray]:
    return [np.linspace(*view.ends(name), POINTS) for name in ("x", "t")]
