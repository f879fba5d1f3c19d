"""What a model with fixed parameters perceives, on average."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cuefit.binding.binding import NO_POINT, Binding
from cuefit.engines.nodes import FINEST
from cuefit.engines.select import engine_for
from cuefit.model import Model, as_model
from cuefit.prediction.derived import derived_by_trial
from cuefit.prediction.evaluate import chances, prepared
from cuefit.prediction.form import blank_form
from cuefit.table.trials import Trials
from cuefit.tasks import questions
from cuefit.trials.angles import in_usual_turn
from cuefit.trials.designs import as_given, without_answers
from cuefit.trials.names import of_kind
from cuefit.trials.read import Source, read_angles

CHANCE_DEPTH = 8
MEAN_ERROR = 1e-4  # of a turn, by which a mean of 180° may be off, and should not then become −180°


def predict(model: Model, design: Source, *, tasks: str | Sequence[str] = ()) -> pd.DataFrame:
    """Predict the percepts and the chances of answers on each row of a design.

    Parameters
    ----------
    model : Model
        A model whose parameters are all fixed.
    design : path, DataFrame or Trials
        The stimuli and conditions, with a row for each trial.
    tasks : str or sequence of str
        Further answers, as `simulate` names them. They add `p_side_<cue>` of "right", `p_resp_<cue>_<level>`
        of each level, and `p_chose_test`, which a design with test stimuli always gets.

    Returns
    -------
    DataFrame
        The design, with `mean_<cue>` and `sd_<cue>` of the percept, before motor noise and lapses.
        `posterior_common` is the mean of P(one cause | measurements), and `p_same` the chance of answering
        "same", lapses included. For an observer that learns, the rows are a sequence, and `state_<name>` is
        its state as each begins.

    Examples
    --------
    >>> cf.predict(model, cf.factorial({"visual": [-10, 10], "auditory": [0]}))
    """
    model = as_model(model)
    given = prepared(model, read_angles(design, model.period))
    trials = without_answers(given)
    binding = Binding.fixed(model, trials)
    columns = percept_moments(binding, FINEST)
    for name in columns.keys() & {f"mean_{signal}" for signal in trials.signals}:
        columns[name] = in_usual_turn(columns[name], trials, MEAN_ERROR)
    if binding.setup.observer.judges_sameness:
        columns["p_same"] = chances(model, trials, trials.table, "same", 1.0, CHANCE_DEPTH)
    else:
        columns["posterior_common"] = columns["p_same"] = np.full(len(trials.table), np.nan)
    form = blank_form(given, tasks or (["two-interval"] if of_kind(trials.table, "test") else []))
    for column, task in questions(form).items():
        for name, answer in task.outcomes(form, column).items():
            columns[f"p_{name}"] = chances(
                model, form, trials.table, column, form.table[column].to_numpy() * answer, CHANCE_DEPTH
            )
    columns |= engine_for(binding).states()
    columns |= derived_by_trial(binding, NO_POINT)
    return as_given(trials.table.assign(**columns), design)


def percept_moments(binding: Binding, depth: int) -> dict[str, np.ndarray]:
    trials: Trials = binding.trials
    observer = binding.setup.observer
    names = [f"{x}_{s.name}" for s in binding.setup.signals if observer.perceives(s) for x in ("mean", "sd")]
    posteriors = ["posterior_common", *(f"posterior_{question}" for question in observer.questions[1:])]
    moments = {name: np.full(len(trials.table), np.nan) for name in [*names, *posteriors]}
    engine = engine_for(binding)
    for rows, shown in engine.by_signature():
        outputs, signature = engine.moments(shown, depth), shown.signature
        order = [f"{moment}_{signal.name}" for moment in ("mean", "sd") for signal in signature.perceived]
        for name, values in zip([*order, *posteriors], outputs, strict=True):
            moments[name][rows] = values
    return moments
