"""Observers that learn, over a run of trials in phases: what they do, and their hidden states."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from math import nan
from typing import ClassVar

import numpy as np
import pandas as pd

from cuefit.engines.select import engine_for
from cuefit.errors import InputError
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
    colour_of,
    require,
)
from cuefit.explorer.sliders import Travel, along
from cuefit.figures.chart import Chart, Plot, Series, round_span
from cuefit.observers.observer import Observer
from cuefit.parameters import Span
from cuefit.prediction.predict import percept_moments
from cuefit.table.trials import Trials
from cuefit.trials.read import read_trials

BASELINE, LONGEST_PHASE = 10, 2000
SPARE_COLOURS = ("#7b4fa0", PRIOR_COLOUR, CUE_COLOURS[3])  # for what belongs to no cue


class Learning(Panel):
    phases: ClassVar[Mapping[str, str]]  # the stimuli that count trials, in order, with what each is
    labels: ClassVar[tuple[str, str]]  # the title and the y axis of what the observer does
    toggles: ClassVar[Mapping[str, str]] = {"spread": "± 1 SD over runs"}
    shown: ClassVar[Sequence[str]] = ("spread",)

    def design(self, given: Numbers) -> dict[str, list[float]]:
        """Each column's value in the baseline, and in each phase."""
        raise NotImplementedError

    def aims(self, view: View) -> list[Series]:
        """What a perfect observer would do."""
        raise NotImplementedError

    def stimulus(self, view: View, name: str) -> tuple[str, Travel]:
        if name in self.phases:
            return self.phases[name], Travel(0, 120, 1)
        return "its value during the exposure", along(view.ends())

    def trials(self, view: View) -> Trials:
        require(view.stimuli)
        for name in self.phases:
            if view.stimuli[name] not in range(LONGEST_PHASE + 1):
                raise InputError(f'"{name}" must be a whole number of trials, from 0 to {LONGEST_PHASE:,}.')
        lengths = [BASELINE, *(int(view.stimuli[name]) for name in self.phases)]
        columns = self.design({name: x for name, x in view.stimuli.items() if name not in self.phases})
        return read_trials(pd.DataFrame({name: np.repeat(x, lengths) for name, x in columns.items()}))

    def chart(self, view: View) -> Chart:
        binding, setup = view.binding, view.binding.setup
        moments, hidden = percept_moments(binding, 0), engine_for(binding).states()
        x = np.arange(1.0, len(view.trials.table) + 1)

        def course(name: str, cue: str, mean: np.ndarray, sd: np.ndarray) -> list[Series]:
            colour = CUE_COLOURS[setup.cues.index(cue)] if cue else next(spare)
            runs = np.split(np.arange(len(x)), np.flatnonzero(np.diff(np.isnan(mean))) + 1)
            bands = [
                Series(f"SD of {name}", "band", x[run], mean[run], colour, cue, sd[run], in_key=False)
                for run in runs
                if "spread" in view.show and not np.isnan(mean[run[0]])
            ]
            return [*bands, Series(name, "solid", x, mean, colour, cue, in_key=not cue)]

        done, states, spare, several = self.aims(view), [], cycle(SPARE_COLOURS), len(setup.cues) > 1
        for cue in setup.cues:
            done += course(
                "percept" if several else cue,
                cue if several else "",
                moments[f"mean_{cue}"],
                moments[f"sd_{cue}"],
            )
        for name in (name for name in hidden if f"{name}_sd" in hidden):
            owner = next((cue for cue in setup.cues if name.endswith(f"_{cue}")), "")
            states += course(name.removeprefix("state_"), owner, hidden[name], hidden[f"{name}_sd"])
        plots = [
            Plot(self.labels[0], "trial", self.labels[1], (0, len(x)), _height(done), done),
            Plot("What has been learned", "trial", "hidden state", (0, len(x)), _height(states), states),
        ]
        return Chart(plots, derived(binding))


class Adaptation(Learning):
    title = "Adaptation"
    about = "A cursor is rotated, and reaches adapt. Noisy feedback slows that; two states make it rebound."
    model = "kalman-two-state"
    stimuli: ClassVar[Numbers] = {
        "rotation": 30,
        "exposure": 100,
        "reversal": 10,
        "clamp": 40,
        "washout": 0,
    }
    phases: ClassVar[Mapping[str, str]] = {
        "exposure": "trials with the rotation",
        "reversal": "then with the opposite one",
        "clamp": "then with no error shown",
        "washout": "then with no rotation",
    }
    axes: ClassVar[Axes] = {"": (-45, 45)}
    values: ClassVar[Numbers] = {
        **{"mapping_sd": 3, "sigma_feedback": 5},
        **{"retention": 0.85, "slow_share": 0.15, "slow_retention": 0.99},
    }
    extras = ("retention",)
    any_cues = False
    labels = "Reaches", "direction of the reach"

    def suits(self, observer: Observer) -> bool:
        return observer.reaches

    def design(self, given: Numbers) -> dict[str, list[float]]:
        return {"rotation": [0, given["rotation"], -given["rotation"], nan, 0]}

    def aims(self, view: View) -> list[Series]:
        needed = -view.trials.table["rotation"].to_numpy()
        return [Series("on target", "dashed", np.arange(len(needed)) + 1, needed)]

    def like(self, trial: Example) -> Setting | None:
        rotations = trial.table["rotation"].fillna(0).to_numpy()
        first = rotations[np.argmax(rotations != 0)] or self.stimuli["rotation"]
        return {"rotation": first}, {"": (-1.5 * abs(first), 1.5 * abs(first))}


class Remapping(Learning):
    title = "Remapping"
    about = (
        "Two cues keep disagreeing, and recalibrate. The prior on bias, not the noise, decides which moves."
    )
    model = "remapping"
    stimuli: ClassVar[Numbers] = {
        "visual": 12,
        "auditory": 0,
        "exposure": 60,
        "alone": 20,
        "washout": 40,
    }
    phases: ClassVar[Mapping[str, str]] = {
        "exposure": "trials with the conflict",
        "alone": "then with the second cue alone",
        "washout": "then with cues that agree",
    }
    axes: ClassVar[Axes] = {"": (-20, 20)}
    values: ClassVar[Numbers] = {
        **{"sigma_visual": 1.5, "sigma_auditory": 3, "coupling_sd": 1.5, "prior_sd": 15, "p_common": 0.9},
        **{"bias_sd_visual": 2, "bias_sd_auditory": 2, "world_sd": 1, "rate": 0.05, "retention": 0.97},
    }
    extras = ("world_sd",)
    labels = "Percepts", "position"

    def suits(self, observer: Observer) -> bool:
        return observer.learns and not (observer.reaches or observer.judges_order)

    def completed(self, stimuli: Numbers) -> dict[str, float]:
        whole = super().completed(stimuli)
        whole |= {name: self.stimuli[name] for name in self.phases if name not in whole}
        if len(whole) != len(self.stimuli):
            raise InputError('This panel needs two cues, as in {"visual": 12, "auditory": 0}.')
        return whole

    def design(self, given: Numbers) -> dict[str, list[float]]:
        (first, apart), (second, home) = given.items()
        return {f"stim_{first}": [home, apart, nan, home], f"stim_{second}": [home] * 4}

    def aims(self, view: View) -> list[Series]:
        setup, x = view.binding.setup, np.arange(len(view.trials.table)) + 1
        return [
            Series("stimulus", "dashed", x, view.trials.table[f"stim_{s.name}"], colour_of(setup, s), s.cue)
            for s in setup.signals
        ]

    def like(self, trial: Example) -> Setting | None:
        return trial.stimuli, trial.axes


def _height(series: Sequence[Series]) -> Span:
    return round_span(np.concatenate([each.outline[1] for each in series]))
