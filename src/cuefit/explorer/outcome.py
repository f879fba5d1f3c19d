"""A finished fit on the page: the ranking, each person's fit, and the way from there to the sliders."""

from collections.abc import Callable

import numpy as np
from bokeh.models import Select

from cuefit.analyses.fit.blocks import doubts, estimate_table, estimates
from cuefit.analyses.fit.result import Fits
from cuefit.binding.binding import Binding
from cuefit.binding.conditions import spelled
from cuefit.binding.transform import NEVER
from cuefit.engines.select import engine_for
from cuefit.errors import InputError
from cuefit.explorer.job import Job
from cuefit.explorer.panels import PANELS
from cuefit.explorer.panels.panel import View, example
from cuefit.explorer.view import view
from cuefit.explorer.widgets import Downloads, Message, button, div, heading, html, line, stack, watch
from cuefit.figures import embedded, rendered
from cuefit.model import Model
from cuefit.output import csv_text
from cuefit.table.trials import Trials
from cuefit.trials.distinct import distinct_columns
from cuefit.trials.names import of_kind
from cuefit.views import REPORT
from cuefit.views.html import as_html

BEST = "(their best)"
OVERVIEW = "Conclusion", "Model comparison"  # the sections that come before each person's fit


class Outcome:
    def __init__(
        self,
        job: Job,
        trials: Trials,
        downloads: Downloads,
        message: Message,
        explore: Callable[[View, str], None],
    ) -> None:
        self.fits, self.message, self.explore = job.result(), message, explore
        people, models = list(self.fits.trials.by_participant), [model.label for model in self.fits.models]
        self.person = Select(
            title="Participant", options=people, value=people[0], name="participant", width=200, margin=0
        )
        self.model = Select(
            title="Model", options=[BEST, *models], value=BEST, name="fitted model", width=200, margin=0
        )
        summary, self.details = div(), div()
        summary.text = as_html(part for part in self.fits.blocks() if part.heading in OVERVIEW)
        self.root = stack(
            summary,
            line(
                button(
                    "Download the results",
                    lambda: downloads.send("results.zip", job.zipped()),
                    button_type="primary",
                ),
                button(
                    "Download the report", lambda: downloads.send(REPORT, (job.out / REPORT).read_bytes())
                ),
                button("Download the latents", lambda: self._send_latents(trials, downloads)),
            ),
            heading("Each person's fit"),
            line(
                self.person, self.model, button("Load into the sliders", self._load), **{"align-items": "end"}
            ),
            self.details,
            spacing=8,
        )
        watch([self.person, self.model], "value", self._show)
        self._show()

    @property
    def _chosen(self) -> tuple[str, str | None]:
        return self.person.value, None if self.model.value == BEST else self.model.value

    def _show(self) -> None:
        self.details.text = ""
        with self.message.faults():
            fit, figures = self.fits.record(*self._chosen), self.fits.figures(*self._chosen)
            pictures = (
                html('<img alt="{}" src="{}">', kind, embedded(rendered(each)))
                for kind, each in figures.items()
            )
            tables = as_html([*estimates([fit], estimate_table([fit])), doubts(fit)])
            self.details.text = f'<div class="person">{"".join(pictures)}{tables}</div>'
            self.message.say()

    def _send_latents(self, trials: Trials, downloads: Downloads) -> None:
        """Send everyone's, beside the uploaded rows, under the model that is chosen below."""
        with self.message.faults():
            table = self.fits.latents(model=self._chosen[1], trials=trials)
            downloads.send("latents.csv", csv_text(table).encode())

    def _load(self) -> None:
        with self.message.faults():
            self.explore(*view_of_fit(self.fits, *self._chosen))


def view_of_fit(fits: Fits, participant: str, label: str | None) -> tuple[View, str]:
    """A person's fit on the panel that suits it, with a note that says which it is.

    A slider has one value, so parameters that differ by condition are taken on one trial: the first on which
    the most cues were shown, of those with the commonest conditions.
    """
    model, own = fits.fitted_model(participant, label), fits.trials.by_participant[participant]
    binding = Binding.fixed(model, own)
    curved = bool(binding.definitions.knots)
    if engine_for(binding).is_shaped and (curved or of_kind(binding.definitions.used_columns, "stim")):
        raise InputError(f'Sliders cannot hold the shapes of "{model.label}". Its figures show them.')
    cues = np.sum(~np.isnan(binding.setup.stimuli(own)), axis=0)
    names, named = binding.definitions.varying, binding.by_trial().named
    p = {name: np.asarray(named[name]) for name in names}
    _, kinds = distinct_columns(np.nan_to_num([p[name] for name in names]))
    row = int(np.lexsort((-np.bincount(kinds)[kinds], -cues))[0])
    # A fit holds a probability of 0 just above it.
    values = {name: float(f"{p[name][row]:.4g}") if abs(p[name][row]) > 2 * NEVER else 0.0 for name in names}
    conditions = "".join(
        f", {n} {spelled(own.table[n].iloc[row])}" for n in sorted(binding.definitions.used_columns)
    )
    note = f"Participant {participant}, as fitted by {model.label}{conditions}."
    trial = example(binding.setup, own, row)
    for name, panel in PANELS.items():
        if panel.suits(binding.setup.observer) and (like := panel.like(trial)):
            bare = view(name, Model(model.name, log_scale=model.log_scale), like[0], axes=like[1])
            shown = {name: value for name, value in values.items() if name in bare.parameters}
            return bare.with_model(bare.model.replace(params=shown)), note
    raise InputError(f'No panel shows "{model.name}" on trials like these.')
