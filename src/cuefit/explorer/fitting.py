"""The fitting page: files, columns, models and parameters in; a run of `cuefit fit` out."""

from base64 import b64decode
from collections.abc import Callable, Sequence
from pathlib import Path

from bokeh.document import Document
from bokeh.models import Checkbox, FileInput, MultiChoice, NumericInput, Progress, RadioButtonGroup, Row

from cuefit.demo import simulated_group
from cuefit.explorer.columns import Columns
from cuefit.explorer.job import Job
from cuefit.explorer.outcome import Outcome
from cuefit.explorer.panels.panel import View
from cuefit.explorer.plan import Plan, ReadFiles, make_plan
from cuefit.explorer.settings import Settings
from cuefit.explorer.uploads import Upload
from cuefit.explorer.widgets import (
    WIDE,
    Downloads,
    Message,
    button,
    div,
    heading,
    html,
    recipe,
    stack,
    starts_at_top,
    watch,
)
from cuefit.model import DEFAULT_MODELS
from cuefit.observers import model_names
from cuefit.optimize.options import FitOptions
from cuefit.optimize.search import FIRST_STARTS, MOST_STARTS
from cuefit.table.trials import Trials
from cuefit.trials.formats import READERS
from cuefit.trials.names import of_kind
from cuefit.wording import listed

POLL = 200  # milliseconds
SETUP, RESULTS = 0, 1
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
        self.reading: ReadFiles | None = None
        self.plan: Plan | None = None
        self.job: Job | None = None
        self._usual, self._named = list(DEFAULT_MODELS), False

        self.files, self.chosen = FileInput(accept=list(READERS), multiple=True, **WIDE), div()
        self.models = MultiChoice(options=model_names(), value=list(DEFAULT_MODELS), **WIDE)
        self.extend = Checkbox(label="Allow for motor noise, biased cues and more", active=True, **WIDE)
        starts, tolerance = f"{FIRST_STARTS} to {MOST_STARTS}", f"{FitOptions().tolerance:g}"
        self.effort = [
            NumericInput(title="Starts", name="starts", placeholder=starts, **WIDE),
            NumericInput(
                title="Tolerance (nats)", name="tolerance", placeholder=tolerance, mode="float", **WIDE
            ),
        ]
        self.start = button("Fit", self._start, button_type="primary", disabled=True, **WIDE)
        self.cancel = button("Cancel", self._cancel, disabled=True, **WIDE)
        self.progress = Progress(visible=False, **WIDE)
        side = [
            *(heading("Trials"), self.files, self.chosen, button("Use simulated trials", self._example)),
            *(heading("Models"), self.models, self.extend, heading("Search")),
            *(Row(children=pair, spacing=8, **WIDE) for pair in (self.effort, [self.start, self.cancel])),
            self.progress,
        ]

        self.message, self.columns, self.settings = Message(), Columns(self._check), Settings(self._check)
        self.summary, self.code = div('<p class="about">{}</p>', WELCOME), div()
        self.parts = stack(self.summary, self.columns.root, self.settings.root, spacing=10), stack()
        self.part = starts_at_top(
            RadioButtonGroup(labels=["Set-up", "Results"], active=SETUP, visible=False, margin=0)
        )
        self.slots = {
            "side": [stack(*side, spacing=8)],
            "message": [self.message.root],
            "top": [self.part, *self.parts],
            "code": [self.code],
        }
        watch([self.part], "active", self._turn)
        watch([self.files], "filename", lambda: document.add_next_tick_callback(self._receive))
        watch([self.models], "value", self._name_models)
        watch([self.extend], "active", self._check)
        watch(self.effort, "value", self._check)

    def _name_models(self) -> None:
        """As on the command line, named models get no additions unless the user asks for them."""
        if (named := self.models.value != self._usual) != self._named:
            self._named, self.extend.active = named, not named
        self._check()

    def _turn(self) -> None:
        for number, part in enumerate(self.parts):
            part.visible = number == self.part.active

    def _receive(self) -> None:
        """The names and the contents come one after the other, so this waits for both."""
        if names := self.files.filename:
            self._take(lambda: list(zip(names, map(b64decode, self.files.value), strict=True)))
            self.files.clear()  # so that a corrected file of the same name counts as a change

    def _example(self) -> None:
        self._take(lambda: [("simulated.csv", simulated_group().to_csv(index=False).encode())])

    def _take(self, files: Callable[[], list[tuple[str, bytes]]]) -> None:
        with self.message.faults():
            self.upload, self.part.active = Upload(files()), SETUP
            self.chosen.text = html('<p class="hint">{}</p>', listed(self.upload.names, 4))
            self.columns.clear()
            self._check()

    def _check(self) -> None:
        """Make a plan of all that is set, or show the first fault."""
        if not self.upload:
            return
        self.plan = None
        with self.message.faults(self.upload.without_folder):
            reading, names = self._read(self.upload), self.models.value
            self.settings.offer(reading.parameters(names), of_kind(reading.trials.table, "condition"))
            effort = {box.name: box.value for box in self.effort if box.value is not None}
            self.plan = make_plan(
                reading, names, self.extend.active, self.settings.choices(), effort, self.plugins
            )
            self.message.say()
        self.summary.text = html('<p class="read">{}</p>', self.reading.summary) if self.reading else ""
        self.code.text = recipe(self.plan.python, self.plan.command) if self.plan else ""
        self.settings.root.visible, self.start.disabled = bool(self.reading), not self.plan or bool(self.job)

    def _read(self, upload: Upload) -> ReadFiles:
        """Files are read again only if they, or what was said of them, have changed."""
        last, self.reading = self.reading, None
        words = self.columns.options(upload)
        self.reading = (
            last if last and (last.upload, last.words) == (upload, words) else ReadFiles(upload, words)
        )
        if self.models.value == self._usual:  # the user has chosen no others
            self._usual = self.reading.usual
            self.models.value = list(self._usual)
        return self.reading

    def _start(self) -> None:
        if self.plan and self.reading and not self.job:
            with self.message.faults():
                self.job = Job(self.plan)
                self.start.disabled, self.cancel.disabled, self.progress.value = True, False, 0
                self.message.say()
                self._poll(self.job, self.reading.trials)

    def _poll(self, job: Job, trials: Trials) -> None:
        if job is not self.job:
            return
        if job.running:
            total = job.plan.jobs
            done = min(max(job.done, self.progress.value), total)  # a fit may be made twice
            label = "Writing the report" if done == total else f"{done} of {total} steps"
            self.progress.update(visible=True, max=total, value=done, label=label)
            self.document.add_timeout_callback(lambda: self._poll(job, trials), POLL)
            return
        self._end()
        with self.message.faults():
            outcome = Outcome(job, trials, self.downloads, self.message, self.explore)
            self.parts[RESULTS].children = [outcome.root]
            self.part.update(visible=True, active=RESULTS)

    def _cancel(self) -> None:
        if self.job:
            self.job.cancel()
            self._end()
            self.message.say("The fit was cancelled.")

    def _end(self) -> None:
        self.job, self.progress.visible = None, False
        self.start.disabled, self.cancel.disabled = not self.plan, True
