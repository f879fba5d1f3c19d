"""The distribution of the reports of each cue, where they are angles. The axis is one whole turn."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from cuefit.circle import wrapped
from cuefit.explorer.panels.one_dimension import POINTS, Continuous
from cuefit.explorer.panels.panel import Axes, Example, Numbers, Setting, View
from cuefit.observers.observer import Observer
from cuefit.table.trials import Trials


class Angles(Continuous):
    title = "Angles"
    about = "From which direction? The two ends of the axis are one place, so cues near them pull outward."
    stimuli: ClassVar[Numbers] = {"visual": 160, "auditory": -165}
    axes: ClassVar[Axes] = {"": (-180, 180)}
    values: ClassVar[Numbers] = {"sigma_visual": 10, "sigma_auditory": 25, "prior_sd": 120}
    extras = ()
    labels = "angle", "probability density"

    def suits(self, observer: Observer) -> bool:
        return observer.circular

    def trials(self, view: View) -> Trials:
        low, high = view.ends()
        return replace(super().trials(view), response_range=None, period=float(high - low))

    def like(self, trial: Example) -> Setting | None:
        if not (period := trial.period):
            return None
        stimuli = {name: float(wrapped(np.array(x), period)) for name, x in trial.stimuli.items()}
        return stimuli, {"": (-period / 2, period / 2)}

    def extent(self, view: View) -> np.ndarray:
        return np.linspace(*view.ends(), POINTS)

    def reports(self, view: View, mean: float, sd: float) -> np.ndarray:
        return super().reports(view, self.mean(view, mean, np.empty(0)), sd)

    def mean(self, view: View, percept: float, chance: np.ndarray) -> float:
        """Guesses have no direction, so they leave the circular mean where it is."""
        return float(wrapped(np.array(percept), view.trials.period, sum(view.ends()) / 2))
