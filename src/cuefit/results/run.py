"""`fit`: every model on every participant, on all cores."""

import os
from collections.abc import Sequence
from concurrent.futures import as_completed
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from cuefit.errors import InputError, plain_validation
from cuefit.inference.binding import Binding
from cuefit.inference.fit_one import fit_one
from cuefit.inference.record import Fit
from cuefit.inference.search import Effort
from cuefit.model import Model, as_models
from cuefit.observers import is_built_in, look_up
from cuefit.output import check_folder
from cuefit.results.checkpoint import Checkpoint
from cuefit.results.fits import Fits
from cuefit.results.workers import pool
from cuefit.trials.names import of_kind
from cuefit.trials.read import Source, read_trials
from cuefit.trials.table import Trials


def fit(
    models: Model | str | Sequence[Model | str],
    trials: Source,
    *,
    starts: int | None = None,
    tolerance: float = Effort().tolerance,
    workers: int | None = None,
    progress: bool = True,
    checkpoint: str | os.PathLike[str] | None = None,
) -> Fits:
    """Fit each model to each participant by maximum likelihood.

    starts: how many starting points. By default 8, and more for as long as they disagree.
    tolerance: the gain, in nats, below which the search stops.
    workers: how many fits run at once; by default, one on each core. It does not change the results.
    progress: show a bar, if there is a terminal or a notebook to show it in.
    checkpoint: a folder that keeps each fit as it ends, so that the same call can go on after a break.

    A participant who cannot be fitted gets a row that says why. If nobody can, that is an `InputError`.
    """
    models, trials = as_models(models), read_trials(trials)
    with plain_validation("Fitting options"):
        effort = Effort(starts=starts, tolerance=tolerance)
    trials = _with_used_columns(trials, models)
    if checkpoint:
        check_folder(Path(checkpoint), overwrite=True, marker="")
    kept = Checkpoint(Path(checkpoint) if checkpoint else None)
    jobs = [(model, name, own, effort) for name, own in trials.by_participant.items() for model in models]
    local_code = not all(is_built_in(look_up(model.name)[0]) for model in models)
    with pool(workers, len(jobs), local_code=local_code) as executor, _bar(progress) as bar:
        task = bar.add_task("Fitting", total=len(jobs))
        futures = [executor.submit(_attempt, kept, *job) for job in jobs]
        for _ in as_completed(futures):
            bar.advance(task)
        records, errors = zip(*(future.result() for future in futures), strict=True)
    if all(errors):
        raise errors[0]
    return Fits(tuple(models), trials, records, effort)


def _attempt(
    kept: Checkpoint, model: Model, participant: str, trials: Trials, effort: Effort
) -> tuple[Fit, Exception | None]:
    try:
        return kept.recall_or(fit_one, model, participant, trials, effort), None
    except Exception as error:  # whatever goes wrong for one person must not lose the others
        reason = str(error) if isinstance(error, InputError) else f"cuefit failed with {error!r}."
        return Fit(participant=participant, model=model.label, failure=reason), error


def _with_used_columns(trials: Trials, models: Sequence[Model]) -> Trials:
    """Refuse a model that suits nobody before any fit begins, and drop the columns that no model reads.

    Results keep their trials, and a raw file's other columns may hold names or notes.
    """
    used: set[str] = set()
    for model in models:
        binding = Binding(model, trials, fitting=True)
        binding.definitions.refuse_misspellings()
        used |= binding.definitions.used_columns
    unused = [name for name in of_kind(trials.table, "condition") if name not in used]
    return replace(trials, table=trials.table.drop(columns=unused)) if unused else trials


def _bar(wanted: bool) -> Progress:
    console = Console(stderr=True)
    seen = wanted and (console.is_terminal or console.is_jupyter)
    columns = [*Progress.get_default_columns(), MofNCompleteColumn()]
    return Progress(
        *columns, console=console if seen else Console(quiet=True), transient=True, disable=not seen
    )
