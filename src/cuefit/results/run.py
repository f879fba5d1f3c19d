"""`fit`: every model on every participant, on all cores."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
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
from cuefit.results.checkpoint import Checkpoint
from cuefit.results.fits import Fits
from cuefit.trials.names import kind_of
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
    if workers is not None and workers < 1:
        raise InputError(f"The number of workers must be 1 or more, and it is {workers}.")
    trials = _with_used_columns(trials, models)
    kept = Checkpoint(Path(checkpoint) if checkpoint else None)
    errors: dict[int, Exception] = {}

    def run(number: int, participant: str, model: Model) -> Fit:
        own = trials.by_participant[participant]
        try:
            return kept.recall_or(fit_one, model, participant, own, effort)
        except Exception as error:  # whatever goes wrong for one person must not lose the others
            errors[number] = error
            reason = str(error) if isinstance(error, InputError) else f"cuefit failed with {error!r}."
            return Fit(participant=participant, model=model.label, failure=reason)

    jobs = [(participant, model) for participant in trials.by_participant for model in models]
    with _pool(workers) as pool, _bar(progress) as bar:
        task = bar.add_task("Fitting", total=len(jobs))
        futures = [pool.submit(run, number, *job) for number, job in enumerate(jobs)]
        for _ in as_completed(futures):
            bar.advance(task)
    if len(errors) == len(jobs):
        raise errors[0]
    return Fits(tuple(models), trials, tuple(future.result() for future in futures), effort)


def _with_used_columns(trials: Trials, models: Sequence[Model]) -> Trials:
    """Refuse a model that suits nobody before any fit begins, and drop the columns that no model reads.

    Results keep their trials, and a raw file's other columns may hold names or notes.
    """
    used: set[str] = set()
    for model in models:
        binding = Binding(model, trials, fitting=True)
        binding.require_stated_levels()
        used |= binding.used_columns
    unused = [name for name in trials.table if kind_of(name) == "condition" and name not in used]
    return replace(trials, table=trials.table.drop(columns=unused)) if unused else trials


@contextmanager
def _pool(workers: int | None) -> Iterator[ThreadPoolExecutor]:
    """Threads, since compiled code runs outside the interpreter's lock and they need no `__main__` guard."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    pool = ThreadPoolExecutor(workers or cores)
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _bar(wanted: bool) -> Progress:
    console = Console(stderr=True)
    seen = wanted and (console.is_terminal or console.is_jupyter)
    columns = [*Progress.get_default_columns(), MofNCompleteColumn()]
    return Progress(
        *columns, console=console if seen else Console(quiet=True), transient=True, disable=not seen
    )
