"""What a model with fixed parameters perceives, on average."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from cuefit.binding.binding import NO_POINT, Binding
from cuefit.engines.compiled import in_chunks
from cuefit.engines.grid.engine import Grid
from cuefit.engines.grid.percepts import grid_moments
from cuefit.engines.nodes import FINEST
from cuefit.engines.percepts import moments
from cuefit.engines.signature import Signature
from cuefit.model import Model, as_model
from cuefit.prediction.derived import derived_by_trial
from cuefit.prediction.evaluate import chances, prepared
from cuefit.prediction.form import blank_form
from cuefit.tasks import questions
from cuefit.trials.designs import as_given, without_answers
from cuefit.trials.distinct import distinct_columns
from cuefit.trials.names import GRADED, kind_of, of_kind
from cuefit.trials.read import Source, read_trials
from cuefit.trials.table import Trials

CHANCE_DEPTH = 8


def predict(model: Model, design: Source, *, tasks: str | Sequence[str] = ()) -> pd.DataFrame:
    """The design, with what the model predicts for each row.

    `mean_<cue>` and `sd_<cue>` describe the percept, before motor noise and lapses. `posterior_common` is
    the mean of P(one cause | measurements), and `p_same` the chance of answering "same", lapses included.
    `tasks` adds the chances of other answers, as `simulate` names them: `p_side_<cue>` of "right",
    `p_resp_<cue>_<level>` of each level, and `p_chose_test`, which a design with test stimuli always gets.
    For an observer that learns, the rows are a sequence, and `state_<name>` is its state as each begins.
    """
    model = as_model(model)
    given = prepared(model, read_trials(design))
    trials = without_answers(given)
    binding = Binding.fixed(model, trials)
    found = percept_moments(binding, FINEST)
    if binding.setup.observer.judges_sameness:
        found["p_same"] = chances(model, trials, trials.table, "same", 1.0, CHANCE_DEPTH)
    else:
        found["posterior_common"] = found["p_same"] = np.full(len(trials.table), np.nan)
    form = blank_form(given, tasks or ["two-interval"] * bool(of_kind(trials.table, "test")))
    for column, task in questions(form).items():
        choices = (
            {f"{column}_{x:g}": x for x in task.choices(form, column)}
            if kind_of(column) in GRADED
            else {column: 1}
        )
        for name, answer in {} if task.continuous else choices.items():
            found[f"p_{name}"] = chances(
                model, form, trials.table, column, form.table[column].to_numpy() * answer, CHANCE_DEPTH
            )
    if binding.history:
        found |= binding.states()
    found |= derived_by_trial(binding, NO_POINT)
    return as_given(trials.table.assign(**found), design)


def percept_moments(binding: Binding, depth: int) -> dict[str, np.ndarray]:
    trials: Trials = binding.trials
    observer = binding.setup.observer
    names = [f"{x}_{s.name}" for s in binding.setup.signals if observer.perceives(s) for x in ("mean", "sd")]
    posteriors = ["posterior_common", *(f"posterior_{question}" for question in observer.questions[1:])]
    found = {name: np.full(len(trials.table), np.nan) for name in [*names, *posteriors]}
    for signature, rows, inputs in by_signature(binding):
        if binding.on_grid:
            outputs = grid_moments(Grid(binding), signature, rows, depth)
        else:
            distinct, which = distinct_columns(inputs)
            outputs = in_chunks(moments, signature, list(distinct), np.int32(depth))[:, which]
        order = [f"{moment}_{signal.name}" for moment in ("mean", "sd") for signal in signature.perceived]
        for name, values in zip([*order, *posteriors], outputs, strict=True):
            found[name][rows] = values
    return found


def by_signature(
    binding: Binding, interval: int = 0, question: str = ""
) -> Iterator[tuple[Signature, np.ndarray, np.ndarray]]:
    """For each set of signals that is shown together: its rows, and their parameters and stimuli."""
    stimuli = binding.setup.stimuli(binding.trials, binding.conditions.intervals[interval])
    parameters = np.array(list(binding.table(NO_POINT).values()))[:, binding.contexts[interval]]
    patterns, pattern = distinct_columns(~np.isnan(stimuli))
    for number, shown in enumerate(patterns.T):
        if shown.any():
            rows = np.flatnonzero(pattern == number)
            signature = binding.signature(binding.setup.shown(shown), question=question)
            yield signature, rows, np.concatenate([parameters[:, rows], stimuli[shown][:, rows]])
