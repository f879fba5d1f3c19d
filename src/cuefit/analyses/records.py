"""What `fit` and `sample` share: a job for each participant and model, and a result with a record of each."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

import pandas as pd
from pydantic import Field

from cuefit import figures
from cuefit.analyses.result import KeptModel, KeptTrials, Result
from cuefit.bayes.priors import check_priors
from cuefit.binding.binding import Binding
from cuefit.engines.select import engine_for
from cuefit.errors import InputError, quoted, unknown
from cuefit.model import Model, Plain
from cuefit.output import file_stems
from cuefit.parallel.workers import Runner, reason
from cuefit.prediction.bias import has_bias
from cuefit.record import Record
from cuefit.table.trials import Trials
from cuefit.tasks import answer_columns
from cuefit.trials.describe import column_table, participant_table
from cuefit.trials.names import of_kind
from cuefit.trials.summary import summarise
from cuefit.views.blocks import Block, Detail, Figures, Fold, Section, Table
from cuefit.wording import grouped, listed

MOST_OPEN = 3  # participants whose figures show without a click
BIAS = (
    "Bias is how far the report of one cue is drawn toward the other, as a share of the gap between them."
    " Fusion keeps it the same at every disparity, and causal inference lets it fall."
)

R = TypeVar("R", bound=Record)


class Records(Result, Generic[R]):
    """A result with a record of each model for each participant, and the trials."""

    models: tuple[KeptModel, ...]
    records: tuple[R, ...] = Field(min_length=1)
    trials: KeptTrials

    @property
    def failures(self) -> list[str]:
        """Each record that could not be made, with the reason."""
        return [f"{r.model}, participant {r.participant}: {r.failure}" for r in self.records if r.failure]

    def record(self, participant: object = None, model: Model | str | None = None) -> R:
        """Give one model's record for one participant, in full.

        Parameters
        ----------
        participant : str or int, optional
            By default, the only participant.
        model : Model or str, optional
            The model or its label. By default, the participant's best.

        Returns
        -------
        Fit or Sample
            A participant's best model is that by BIC for fits, and by PSIS-LOO for samples.

        Examples
        --------
        >>> fits.record("p1").estimates["p_common"].value
        """
        people, label = self._by_participant, model.label if isinstance(model, Model) else model
        if participant is None and len(people) > 1:
            raise InputError(f"Name one of the participants: {quoted(list(people)[:20])}.")
        name = next(iter(people)) if participant is None else str(participant)
        if name not in people:
            raise unknown("participant", name, people)
        own = {record.model: record for record in people[name]}
        if label is not None and label not in own:
            raise unknown("model", label, own)
        record = own[label] if label else min(own.values(), key=lambda r: (bool(r.failure), self._loss(r)))
        if record.failure:
            raise InputError(f'"{record.model}" was not fitted to participant "{name}". {record.failure}')
        return record

    @classmethod
    def check_comparable(cls, results: Sequence[Self], criterion: str) -> str:
        """Say why no conclusion can follow from comparing these results, or refuse to compare them."""
        return ""

    def require_tasks(self) -> None:
        """Refuse results that were opened without their task's plugin, whose answers would be overlooked."""
        if not self._has_tasks:
            raise InputError(
                "These results have answers to a task that is not registered. Add --plugin FILE.py."
            )

    @cached_property
    def _has_tasks(self) -> bool:
        people = self.trials.by_participant
        return not any(self._lacks_a_task(record, people[record.participant]) for record in self.records)

    def _lacks_a_task(self, record: R, own: Trials) -> bool:
        """Whether the record was made from more answers than the registered tasks find in its trials."""
        raise NotImplementedError

    def _loss(self, record: R) -> float:
        """The score by which a participant's best model is the lowest."""
        raise NotImplementedError

    def _model(self, record: R) -> Model:
        model = next(model for model in self.models if model.label == record.model).of(record.participant)
        return model.updated(period=self.trials.period) if self.trials.period else model

    def _binding(self, record: R) -> Binding:
        return Binding(self._model(record), self.trials.by_participant[record.participant])

    @cached_property
    def _by_participant(self) -> dict[str, list[R]]:
        return grouped((record.participant, record) for record in self.records)

    def _by_model(self, order: Iterable[str]) -> list[list[R]]:
        """Each model's records that did not fail. The models named in `order` come first."""
        made = grouped((record.model, record) for record in self.records if not record.failure)
        return [made[label] for label in dict.fromkeys([*order, *made]) if label in made]

    def _what_was_read(self) -> Iterator[Block]:
        self.require_tasks()
        trials = self.trials.without_folders  # which older results had
        files = map(str, trials.table.index.unique(level=0))
        yield from summarise(trials).splitlines()
        yield Table(f"Columns in use, from {listed(files, 4)}", column_table(trials))
        if len(people := participant_table(trials)) > 1:
            people = people.rename(columns=lambda name: name.replace("_", " "))
            yield Fold("Trials of each participant", [Table("", people)])

    def _against_data(
        self, criterion: str, fixed: Callable[[str], Model], person: Callable[[R, str], list[Block]]
    ) -> list[Section]:
        """The sections that hold each participant's best model against their answers.

        `fixed` gives that model for a participant. `person` gives their blocks, from a suffix for file names.
        """
        people = list(dict.fromkeys(record.participant for record in self.records if not record.failure))

        def bias() -> Iterator[Block]:
            if has_bias(self.trials):
                yield BIAS
                yield Figures(lambda: figures.bias_figures(self.trials, {who: fixed(who) for who in people}))

        def folds() -> Iterator[Block]:
            yield f"Each participant is shown with their best model by {criterion}."
            for name, stem in zip(people, file_stems(people), strict=True):
                record, is_open = self.record(name), name == people[0] or len(people) <= MOST_OPEN
                yield Fold(f"Participant {name}: {record.model}", person(record, f"-{stem}"), is_open)

        return [
            Section("Bias against disparity", [Detail(bias)]),
            Section("Data against prediction", [Detail(folds)]),
        ]


def jobs_for(models: Sequence[Model], trials: Trials, options: Plain) -> list[tuple[Any, ...]]:
    """The arguments of a job for each participant and model, with one participant's jobs together."""
    people = trials.by_participant.items()
    return [(model.of(name), name, own, options) for name, own in people for model in models]


def run_each(
    title: str,
    function: Callable[..., R],
    kind: type[R],
    jobs: Sequence[tuple[Any, ...]],
    runner: Runner,
    fits_a_job: float,
) -> list[R]:
    """Run the jobs. One that fails leaves a record that says why."""
    outcomes = runner.run(title, function, jobs, kind, list({job[0]: None for job in jobs}), fits_a_job)
    return [
        kind(participant=name, model=model.label, failure=reason(outcome))
        if isinstance(outcome, Exception)
        else outcome
        for (model, name, *_), outcome in zip(jobs, outcomes, strict=True)
    ]


def checked(trials: Trials, models: Sequence[Model], priors: Mapping[str, str]) -> Trials:
    """Refuse a model that suits nobody before any fit begins, and drop the columns that no model reads.

    Results keep their trials, and a raw file's other columns may hold names or notes.
    """
    bindings = [Binding(model, trials) for model in models]
    bindings += [
        Binding(model.of(name), trials.by_participant[name])
        for model in models
        for name in model.participants.keys() & trials.by_participant.keys()
    ]
    for binding in bindings:
        engine_for(binding)
    for binding in bindings[: len(models)]:
        binding.definitions.refuse_misspellings()
    check_priors(priors, bindings)
    used = {column for binding in bindings for column in binding.used_columns}
    unused = [name for name in of_kind(trials.table, "condition") if name not in used]
    return (replace(trials, table=trials.table.drop(columns=unused)) if unused else trials).without_folders


def observed_columns(table: pd.DataFrame) -> Sequence[str]:
    """What was shown and answered, which every model of the same trials reads."""
    return sorted([*of_kind(table, "stim", "test", "count"), *answer_columns(table)])
