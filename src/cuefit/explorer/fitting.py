"""The fitting page: files, columns, models and parameters in; a run of `cuefit fit` out."""

import shlex
from base64 import b64decode
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from bokeh.document import Document
from bokeh.models import FileInput, MultiChoice, NumericInput, Progress, Row

from cuefit.cli.modelling import overrides
from cuefit.config import Config
from cuefit.errors import InputError, plain_validation
from cuefit.explorer.job import Job
from cuefit.explorer.outcome import Outcome
from cuefit.explorer.recipes import fit_python, repeated
from cuefit.explorer.settings import Settings
from cuefit.explorer.uploads import Columns, Upload, understood
from cuefit.explorer.view import View
from cuefit.explorer.widgets import Downloads, Message, button, div, heading, html, recipe, stack, watch
from cuefit.inference.effort import Effort
from cuefit.inference.setup import declared_parameters, set_up
from cuefit.model import DEFAULT_MODELS, REACHING_MODELS, Model
from cuefit.observers import model_names
from cuefit.parameters import Parameter
from cuefit.report.blocks import listed
from cuefit.trials.files import READERS
from cuefit.trials.names import of_kind
from cuefit.trials.read import read_trials
from cuefit.trials.summary import summarise
from cuefit.trials.table import Trials

POLL = 200  # milliseconds
WELCOME = (
    "Drop one or many files of trials on the left. They stay on this computer. A file needs a row for each"
    " trial, with the stimulus and the report of each cue. Its columns may have any names."
)


class FittingPage:
    def __init__(
        self,
        document: Document,
        downloads: Downloads,
        plugins: Sequence[Path],
        explore: Callable[[View, str], None],
    ) -> None:
        self.document, self.downloads, self.plugins, self.explore = document, downloads, plugins, explore
        self.upload: Upload | None = None
        self.job: Job | None = None
        self._read: tuple[Upload, list[str], Trials] | None = None
        self.message, self.columns, self.settings = Message(), Columns(self._check), Settings(self._check)
        self.files = FileInput(accept=list(READERS), multiple=True, sizing_mode="stretch_width", margin=0)
        self.models = MultiChoice(
            options=model_names(), value=list(DEFAULT_MODELS), sizing_mode="stretch_width", margin=0
        )
        wide: dict[str, Any] = {"sizing_mode": "stretch_width", "margin": 0}
        self.effort = {
            "starts": NumericInput(title="Starts", placeholder="8 to 32", name="starts", **wide),
            "tolerance": NumericInput(
                title="Tolerance (nats)",
                placeholder=f"{Effort().tolerance:g}",
                mode="float",
                name="tolerance",
                **wide,
            ),
        }
        self.start = button(
            "Fit", self._start, button_type="primary", sizing_mode="stretch_width", disabled=True
        )
        self.cancel = button("Cancel", self._cancel, sizing_mode="stretch_width", disabled=True)
        self.progress = Progress(visible=False, **wide)
        self.chosen, self.summary, self.code = div(), div('<p class="about">{}</p>', WELCOME), div()
        self.results, self.inputs = (
            stack(),
            stack(self.columns.root, self.settings.root, visible=False, spacing=12),
        )
        side = [
            *(heading("Trials"), self.files, self.chosen, button("Use simulated trials", self._example)),
            *(heading("Models"), self.models),
            *(heading("Search"), Row(children=list(self.effort.values()), spacing=8, **wide)),
            Row(
                children=[self.start, self.cancel],
                spacing=8,
                sizing_mode="stretch_width",
                margin=(12, 0, 4, 0),
            ),
            self.progress,
        ]
        self.slots = {
            "side": [stack(*side, spacing=6)],
            "top": [self.message.root, self.results, self.summary, self.inputs],
            "code": [self.code],
        }
        watch([self.files], "filename", lambda: document.add_next_tick_callback(self._receive))
        watch([self.models, *self.effort.values()], "value", self._check)

    def _receive(self) -> None:
        """The names and the contents come one after the other, so this waits for both."""
        if names := self.files.filename:
            self._take(list(zip(names, map(b64decode, self.files.value), strict=True)))
            self.files.clear()  # so that a corrected file of the same name counts as a change

    def _example(self) -> None:
        from cuefit.cli.demo import simulated_group

        self._take([("simulated.csv", simulated_group().to_csv(index=False).encode())])

    def _take(self, files: list[tuple[str, bytes]]) -> None:
        with self.message.faults():
            self.upload = Upload(files)
            names = self.upload.names
            self.chosen.text = html('<p class="hint">{}</p>', listed(names, 4))
            self.columns.clear()
            self._check()

    def _check(self) -> None:
        """Read the files and build the models as the command will, and show the first fault."""
        if not (upload := self.upload):
            return
        self.start.disabled, self.inputs.visible, self.summary.text, self.code.text = True, True, "", ""
        with self.message.faults(upload.without_folder):
            words = self.columns.options(upload)
            reading, modelling = understood(words)
            if not self._read or self._read[:2] != (upload, words):
                self.settings.root.visible = False
                self._read = upload, words, read_trials(upload.paths, **reading)
                self._summary = upload.without_folder(summarise(self._read[2]))
                self._suggest_models(self._read[2])
            trials, names = self._read[2], self.models.value
            self.summary.text, self.settings.root.visible = (
                html('<p class="read">{}</p>', self._summary),
                True,
            )
            if not names:
                raise InputError("Choose at least one model.")
            plain = Config().build_models(trials, names, overrides(None, None, **modelling))
            self.settings.offer(_parameters(plain, trials), of_kind(trials.table, "condition"))
            fix, free, by = self.settings.choices()
            models = Config().build_models(trials, names, overrides(fix, free, **modelling), by)
            effort = {name: box.value for name, box in self.effort.items() if box.value is not None}
            with plain_validation("Search"):
                Effort(**effort)
            self.words = [
                *upload.names,
                *words,
                *repeated("--model", names),
                *repeated("--fix", fix),
                *repeated("--free", free),
                *repeated("--by", (f"{name}={column}" for name, (column,) in by.items())),
                *(f"--{name}={value}" for name, value in effort.items()),
                *repeated("--plugin", map(str, self.plugins)),
            ]
            command = shlex.join(["cuefit", "fit", *self.words, "--out", "results"])
            self.code.text = recipe(fit_python(upload.names, reading, models, effort), command)
            self.total, self.start.disabled = len(models) * len(trials.by_participant), bool(self.job)
            self.message.say()

    def _suggest_models(self, trials: Trials) -> None:
        """The usual ones for these trials, unless the user has chosen others."""
        if tuple(self.models.value) in (DEFAULT_MODELS, REACHING_MODELS):
            self.models.value = [model.name for model in Config().build_models(trials)]

    def _start(self) -> None:
        if self.upload and not self.job and not self.start.disabled:
            with self.message.faults():
                self.job = Job(self.upload, self.words, self.total)
                self.start.disabled, self.cancel.disabled = True, False
                self._poll(self.job)

    def _poll(self, job: Job) -> None:
        if job is not self.job:
            return
        if job.running:
            done = max(job.done, self.progress.value if self.progress.visible else 0)
            label = "Writing the report" if done == job.total else f"{done} of {job.total} fits"
            self.progress.update(visible=True, max=job.total, value=done, label=label)
            self.document.add_timeout_callback(lambda: self._poll(job), POLL)
            return
        self._end()
        with self.message.faults():
            self.results.children = [Outcome(job, self.downloads, self.message, self.explore).root]

    def _cancel(self) -> None:
        if self.job:
            self.job.cancel()
            self._end()
            self.message.say("The fit was cancelled.")

    def _end(self) -> None:
        self.job, self.progress.visible, self.cancel.disabled = None, False, True
        self._check()


def _parameters(models: Sequence[Model], trials: Trials) -> dict[str, Parameter]:
    """Those of any of the models. One counts as free by default if any model fits it."""
    found: dict[str, Parameter] = {}
    for model in models:
        for name, parameter in declared_parameters(set_up(model, trials)).items():
            if name not in found or parameter.fitted:
                found[name] = parameter
    return found
