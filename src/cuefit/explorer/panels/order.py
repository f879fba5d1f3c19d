"""The three answers about temporal order against the asynchrony, and how exposure moves them."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from cuefit.binding.binding import Binding
from cuefit.engines.select import engine_for
from cuefit.explorer.panels.inputs import derived
from cuefit.explorer.panels.panel import CUE_COLOURS, Axes, Example, Numbers, Panel, Setting, View
from cuefit.explorer.sliders import Travel
from cuefit.figures.chart import Chart, Plot, Series, Style, round_span
from cuefit.model import Model
from cuefit.observers.observer import Observer
from cuefit.observers.recalibration import PAIR_ASYNCHRONY, PAIRS, ROW_WEIGHT
from cuefit.parameters import Parameter
from cuefit.prediction.evaluate import chances
from cuefit.tasks.order import GUESS_BIAS, Order
from cuefit.tasks.task import LAPSE

POINTS, ADAPTORS = 127, 31
CHANCES = (-0.03, 1.03)


class TemporalOrder(Panel):
    title = "Order"
    about = "Which came first, or neither? An observer that recalibrates is shown before and after exposure."
    model = "timing-criterion"
    meaning = "between the two events"
    stimuli: ClassVar[Numbers] = {"asynchrony": 100}
    axes: ClassVar[Axes] = {"": (-500, 500)}
    values: ClassVar[Numbers] = {
        **{"sigma_asynchrony": 75, "shift_asynchrony": -30, "criterion": 120, "skew": 0.3},
        **{"p_common": 0.6, "prior_sd": 250, "rate": 0.002, "pairs": 250, "pair_asynchrony": 150},
    }
    travels: ClassVar[Mapping[str, Travel]] = {"rate": Travel(0, 0.02, 1e-4), PAIRS.name: Travel(0, 1000, 10)}
    extras = (PAIRS.name, PAIR_ASYNCHRONY.name, GUESS_BIAS.name)
    toggles: ClassVar[Mapping[str, str]] = {"forced": "Forced choice"}

    def suits(self, observer: Observer) -> bool:
        return observer.judges_order

    def bears_on(self, parameter: Parameter) -> bool:
        of_answers = parameter.base in (LAPSE.base, GUESS_BIAS.base)
        return of_answers or (super().bears_on(parameter) and parameter.base != ROW_WEIGHT.base)

    def like(self, trial: Example) -> Setting | None:
        return trial.stimuli, trial.axes

    def chart(self, view: View) -> Chart:
        model, learns = view.binding.model, view.binding.setup.observer.learns
        model = _with(model, row_weight=0) if learns else model
        series, readings = _answers(view, model, "solid")
        series += _answers(view, _with(model, rate=0), "dotted")[0] if learns else []
        title = "Answers (dotted: before exposure)" if learns else "Answers"
        plots = [Plot(title, next(iter(view.stimuli)), "probability", view.ends(), CHANCES, series)]
        return Chart(
            [*plots, _aftereffect(view, model)] if learns else plots, readings | derived(view.binding)
        )


def _with(model: Model, **params: float | str) -> Model:
    return model.replace(params={**model.params, **params})


def _answers(view: View, model: Model, style: Style) -> tuple[list[Series], dict[str, float]]:
    """Give a curve for each answer, and its chance at the present asynchrony. Dots are before exposure."""
    ((name, now),), offsets = view.stimuli.items(), np.linspace(*view.ends(), POINTS)
    rows = view.trials.table.iloc[[0] * (POINTS + 1)].assign(**{f"stim_{name}": np.append(now, offsets)})
    asked = {word: ("order", answer) for word, answer in Order.answers.items()}
    asked |= {"positive, if forced": ("order_forced", 1)} if "forced" in view.show else {}
    series, readings = [], {}
    for colour, (word, (column, answer)) in zip(CUE_COLOURS, asked.items(), strict=False):
        chance = chances(model, view.trials, rows, column, answer)
        series.append(
            Series(
                word if style == "solid" else f"{word}, before",
                style,
                offsets,
                chance[1:],
                colour,
                in_key=style == "solid",
            )
        )
        if style == "solid":
            series.append(Series(word, "circle", now, chance[0], colour, in_key=False))
        readings[word] = chance[0]
    return series, readings


def _aftereffect(view: View, model: Model) -> Plot:
    adaptors = np.linspace(*view.ends(), ADAPTORS)
    trials = view.trials.imagined(view.trials.table.iloc[[0] * ADAPTORS].assign(adaptor=adaptors))
    states = engine_for(Binding.fixed(_with(model, pair_asynchrony="adaptor"), trials)).states()
    moved, sd, name = -states["state_shift"], states["state_shift_sd"], "move of the curves"
    series = [
        Series(name, "band", adaptors, moved, values=2 * sd, in_key=False),
        Series(name, "solid", adaptors, moved, in_key=False),
    ]
    span = round_span(np.concatenate([moved - 2 * sd, moved + 2 * sd]))
    return Plot("Aftereffect, ±2 SD", "asynchrony of the pairs", name, view.ends(), span, series)
