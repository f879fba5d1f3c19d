"""`analyse`: the checked analysis."""

from collections.abc import Sequence
from typing import Any

from cuefit.analyses.fit import Fits, planned
from cuefit.config import usual_models
from cuefit.model import Model, as_model, as_models
from cuefit.prediction.evaluate import as_met
from cuefit.results.extension import choose_each, settled, with_additions
from cuefit.results.run import checked, fit_each
from cuefit.trials.read import Source, read_trials


def analyse(
    trials: Source, models: Model | str | Sequence[Model | str] | None = None, **options: Any
) -> Fits:
    """Fit rival models to each participant, allowing for what real people do.

    Motor noise, the gain and shift of a cue, the centre of a timing curve, noise that differs by a condition,
    a pile of default reports, and answers that share a measurement are added wherever the design can bear
    them and, for some, the data call for them. All the rivals get the same additions. What a model states
    is never changed.

    models: the rivals. By default, the usual ones for the answers.
    options: those of `fit`.
    """
    trials = read_trials(trials)
    plain = [as_model(model) for model in as_models(usual_models(trials) if models is None else models)]
    effort, runner = planned(plain, **options)
    trials = as_met(trials, plain)
    checked(trials, plain, {})
    choices = choose_each(plain, trials, runner)
    fits = fit_each([with_additions(model, trials, choices) for model in plain], trials, effort, runner)
    return Fits.of(fits.model_copy(update={"choices": choices, "records": settled(fits.records, choices)}))
