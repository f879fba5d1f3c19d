"""The hidden states of an observer that learns."""

import numpy as np
import pandas as pd

from cuefit.binding.binding import Binding
from cuefit.engines.select import engine_for
from cuefit.errors import InputError
from cuefit.model import Model, as_model
from cuefit.observers import learns
from cuefit.prediction.curves import Missed, expected_answers
from cuefit.prediction.evaluate import prepared
from cuefit.table.trials import Trials
from cuefit.tasks import questions
from cuefit.trials.designs import as_table
from cuefit.trials.names import of_kind, subject_of
from cuefit.trials.read import Source, read_trials


def states(model: Model, trials: Source) -> pd.DataFrame:
    """Give the hidden states of an observer that learns.

    Parameters
    ----------
    model : Model
        A model whose parameters are all fixed.
    trials : path, DataFrame or Trials
        The trials, as `read_trials` takes them.

    Returns
    -------
    DataFrame
        The trials, with the mean and SD of each state as each begins, given the answers before it.

    Examples
    --------
    >>> cf.states(fits.fitted_model("p1"), "reaches.csv")
    """
    model = as_model(model)
    if not learns(model.name):
        raise InputError(f'"{model.name}" does not learn, so it has no hidden states.')
    given = prepared(model, read_trials(trials).as_run)
    people = given.table.groupby("participant", sort=False).indices
    columns: dict[str, np.ndarray] = {}
    for participant, own in given.by_participant.items():
        for name, values in engine_for(Binding.fixed(model, own)).states().items():
            columns.setdefault(name, np.empty(len(given.table)))[people[participant]] = values
    return as_table(given.table.assign(**columns), trials)


def course(model: Model, trials: Trials, missed: Missed) -> pd.DataFrame:
    """One participant's reports and states over trials, as a table that a figure has only to draw.

    Columns: `panel`, `name`, `position`, `observed`, `predicted`, `sd` and `missed`. Reports are taken less
    their stimulus, and are predicted from the stimuli alone.
    """
    table, parts = trials.table, []
    reported = of_kind(questions(trials), "resp")
    for column, expected in expected_answers(Binding.fixed(model, trials, conditioned=False), reported):
        name, reports = subject_of(column), table[column].to_numpy()
        stimulus = table[f"stim_{name}"].to_numpy()
        observed = np.where(trials.scale(name).outside(reports), np.nan, reports)
        if len(trials.signals) > 1:  # a cue is shown more often than it is asked about
            expected = np.where(np.isnan(reports), np.nan, expected)
        parts.append(
            {
                "panel": "error",
                "name": name,
                "observed": observed - stimulus,
                "predicted": expected - stimulus,
                "missed": missed.get(column, False),
            }
        )
    hidden = engine_for(Binding.fixed(model, trials)).states()
    for name in (name for name in hidden if f"{name}_sd" in hidden):
        state = {"predicted": hidden[name], "sd": hidden[f"{name}_sd"], "missed": False}
        parts.append({"panel": "state", "name": name.removeprefix("state_"), **state})
    position = np.arange(1, len(table) + 1)
    return pd.concat([pd.DataFrame({**part, "position": position}) for part in parts], ignore_index=True)
