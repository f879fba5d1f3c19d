"""`recover`, and its result."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from cuefit import figures
from cuefit.analyses.fit import Fits
from cuefit.analyses.result import Result
from cuefit.errors import InputError, plain_validation, unknown
from cuefit.model import Model, as_models
from cuefit.observers import learns
from cuefit.optimize.options import FitOptions
from cuefit.output import PathName
from cuefit.results.comparison import CRITERIA
from cuefit.results.recover import run_study
from cuefit.results.recovery import RecoveryData, Study
from cuefit.results.workers import Runner
from cuefit.terminal.recovery import recovery_summary
from cuefit.trials.read import Source, read_trials

if TYPE_CHECKING:
    from matplotlib.figure import Figure

USUAL_FOLDS = 5


def recover(
    models: Fits | Model | str | Sequence[Model | str],
    design: Source | None = None,
    *,
    people: int = 40,
    truth: Mapping[str, float | tuple[float, float]] = {},
    repeats: int = 1,
    sizes: Sequence[int] = (),
    precision: Mapping[str, float] = {},
    correct: float | None = None,
    tasks: str | Sequence[str] = (),
    true_reports: Literal["separate", "joint"] | None = None,
    criterion: str | None = None,
    effort: FitOptions | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    checkpoint: PathName | None = None,
) -> "Recovery":
    """Simulate `people` from each model, and fit all the models to each of them.

    models: as they would be fitted, with a `design` that is run `repeats` times. Or the result of `fit`: its
        participants then lend their estimates in turn, and their own trials unless there is a `design`.
    truth: for a free parameter, its value or the range to draw it from, as in {"p_common": (0.2, 0.8)}.
        Without fits, the others are drawn from the range in which a search starts.
    sizes: numbers of trials to try, in place of the design's own.
    precision, correct: targets, as in {"p_common": 0.1} for the half-width of its 95% interval, and 0.9 for
        how often each model must be chosen when it is true. Sizes are added until the number of trials that
        these need is known.
    tasks: what is asked, as for `simulate`.
    true_reports: simulate "joint" or "separate" reports, however the models score them.
    criterion: what chooses a model: "bic", "aic", "cv" or "evidence".
    effort: options for the fits, such as a config's `.fit`. By default, those of the given fits.

    The other options are those of `fit`.
    """
    fits = models if isinstance(models, Fits) else None
    rivals = list(models.models) if isinstance(models, Fits) else as_models(models)
    runner = Runner(workers, scheduler, progress, checkpoint)
    source = fits.trials if fits and design is None else design
    if source is None:
        raise InputError("Give a design to simulate, or the result of `fit` in place of the models.")
    criterion, effort = _scoring(criterion, effort or (fits.effort if fits else FitOptions()), rivals)
    with plain_validation("Recovery options"):
        study = Study(
            people=people,
            truth={
                name: np.resize(given, 2) if np.ndim(given) == 0 else given for name, given in truth.items()
            },
            repeats=repeats,
            sizes=np.atleast_1d(sizes).tolist(),
            precision=precision,
            correct=correct,
            tasks=tasks,
            true_reports=true_reports,
            criterion=criterion,
            effort=effort,
            seed=seed,
            from_fits=bool(fits),
        )
    return Recovery.of(run_study(rivals, read_trials(source), fits, design is None, study, runner))


def _scoring(criterion: str | None, effort: FitOptions, models: Sequence[Model]) -> tuple[str, FitOptions]:
    """The criterion, and the effort that works it out and no other."""
    criterion = criterion or ("evidence" if effort.evidence else "cv" if effort.folds else "bic")
    if criterion not in (choices := [name for name in CRITERIA if name != "loo"]):
        raise unknown("criterion", criterion, choices)
    needed = {
        "evidence": criterion == "evidence",
        "folds": (effort.folds or USUAL_FOLDS) if criterion == "cv" else None,
        "blocks": effort.blocks or any(learns(model.name) for model in models),
    }
    return criterion, effort.model_copy(update=needed)


class Recovery(RecoveryData, Result):
    """What the fits made of simulated people. `print` it for a summary."""

    REPORTED: ClassVar = True

    def figures(self) -> dict[str, "Figure"]:
        """Each model's "recovery-<model>" at the most trials, and any "confusion" and "trials-needed"."""
        return figures.recovery_figures(self)

    def summary(self) -> str:
        return recovery_summary(self)
