"""Trials drawn from a model with fixed parameters."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pandas as pd

from cuefit.binding.binding import Binding
from cuefit.binding.setup import set_up
from cuefit.circle import wrapped
from cuefit.engines.select import engine_for
from cuefit.errors import InputError
from cuefit.model import Free, Model, as_model
from cuefit.observers import learns
from cuefit.prediction.evaluate import prepared
from cuefit.prediction.form import blank_form
from cuefit.table.trials import Range, Trials
from cuefit.tasks import questions
from cuefit.tasks.task import Percepts, Setup
from cuefit.trials.angles import in_usual_turn
from cuefit.trials.designs import as_table, one_row_a_trial, without_answers
from cuefit.trials.names import ORDER, of_kind
from cuefit.trials.reaching import REACH, is_reaching
from cuefit.trials.read import Source, read_angles


def simulate(
    model: Model,
    design: Source,
    seed: int | np.random.Generator | None = None,
    *,
    tasks: str | Sequence[str] = (),
    repeats: int = 1,
    response_range: Range | None = None,
    levels: Sequence[float] | None = None,
) -> pd.DataFrame:
    """Simulate a model's answers on a design.

    Parameters
    ----------
    model : Model
        A model whose parameters are all fixed.
    design : path, DataFrame or Trials
        The stimuli and conditions, with a row for each trial.
    seed : int or numpy.random.Generator, optional
        The same seed gives the same answers.
    tasks : str or sequence of str
        Tasks ("estimate", "same", ...) or answer columns ("resp_visual", "side_visual", ...). By default, a
        design that has answers is asked the same questions, one with test stimuli gets `chose_test`, and any
        other gets `resp_<cue>`.
    repeats : int
        How many times the design is run.
    response_range : tuple or mapping of tuples, optional
        The range in which lapses fall. By default, that of the other reports.
    levels : sequence of float, optional
        The possible reports, which are otherwise continuous.

    Returns
    -------
    DataFrame
        A trial table: the design, with the answers.

    Examples
    --------
    >>> trials = cf.simulate(model, "design.csv", seed=1, repeats=20)
    """
    try:
        rng = np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(f"The seed must be a whole number, 0 or more, and it is {seed!r}.") from None
    model = as_model(model)
    given = prepared(model, read_angles(design, model.period, response_range=response_range, levels=levels))
    trials = one_row_a_trial(given, repeats)
    usual = _usual_tasks(set_up(model, trials), trials)
    if repeats > 1 and ORDER in trials.table and learns(model.name):
        numbers = trials.table.groupby("participant").cumcount() + 1.0
        trials = replace(trials, table=trials.table.assign(**{ORDER: numbers.to_numpy()}))
    table = without_answers(trials).table
    people = table.groupby("participant", sort=False).indices
    answers: dict[str, np.ndarray] = {}
    for participant, repeated in trials.by_participant.items():
        own = given.by_participant[participant].imagined(repeated.table)  # repeats are no sign of levels
        form = own if questions(own) and not tasks else blank_form(own, tasks or usual)
        for column, values in _answers(model, form, rng).items():
            answers.setdefault(column, np.full(len(table), np.nan))[people[participant]] = values
    for column in of_kind(answers, "resp"):
        stated = given.levels or (given.response_range if isinstance(given.response_range, tuple) else None)
        if stated:
            answers[column] = wrapped(answers[column], given.period, (stated[0] + stated[-1]) / 2)
        else:
            answers[column] = in_usual_turn(answers[column], given)
    return as_table(table.assign(**answers), design)


def with_values(model: Model, values: Mapping[str, float]) -> Model:
    """The model with its free parameters fixed."""
    stated = {name: setting for name, setting in model.params.items() if not isinstance(setting, Free)}
    return model.replace(params={**stated, **values})


def answered_again(binding: Binding, values: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Each column of answers, with a row for each trial, as the model gives them at these free values."""
    model = with_values(binding.model, dict(zip(binding.definitions.free, values, strict=True)))
    table = simulate(model, binding.trials, rng)
    table = table.rename(columns={"reach": REACH}) if is_reaching(binding.trials.table) else table
    return {column: table[column].to_numpy() for column in questions(binding.trials)}


def _usual_tasks(setup: Setup, trials: Trials) -> list[str]:
    if setup.observer.judges_order:
        return ["order"]
    reports = [f"resp_{signal.name}" for signal in setup.signals if setup.observer.perceives(signal)]
    if len(reports) < len(setup.signals):
        return [*reports, *([f"same_{question}" for question in setup.observer.questions] or ["same"])]
    return ["two-interval" if of_kind(trials.table, "test") else "estimate"]


def _answers(model: Model, form: Trials, rng: np.random.Generator) -> dict[str, np.ndarray]:
    binding, asked = Binding.fixed(model, form), questions(form)
    start, seen, engine = deepcopy(rng), dict[str, Percepts](), engine_for(binding)
    answers = {}
    for column, task in asked.items():
        question = binding.question_key(task.question(column))
        if not (binding.setup.joint or binding.setup.observer.learns):
            seen[question] = engine.run(rng, question)
        elif question not in seen:  # every question is put to the same measurements
            seen[question] = engine.run(deepcopy(start) if seen else rng, question)._replace(rng=rng)
        meant = task.respond(binding.setup, form, column, seen[question])
        answers[column] = np.where(form.table[column].notna(), meant, np.nan)

    # With no stated range and no reports to go by, guesses fall where the simulated reports do.
    blank = not form.response_range and all(form.table[c].nunique() == 1 for c in of_kind(asked, "resp"))
    scales = replace(form, table=form.table.assign(**answers)) if blank else form
    p = binding.by_trial()
    return {
        column: np.where(np.isnan(meant), np.nan, asked[column].given(scales, column, meant, p, rng))
        for column, meant in answers.items()
    }


def replicates(binding: Binding, count: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """`count` answers to each question on each trial. A learner gives them after the real earlier answers."""
    seen, answers, trials, engine = dict[str, Percepts](), {}, binding.trials, engine_for(binding)
    for column, task in questions(trials).items():
        question = binding.question_key(task.question(column))
        if question not in seen:
            seen[question] = engine.sample(rng, question, (count,))
        meant = task.respond(binding.setup, trials, column, seen[question])
        answers[column] = task.given(trials, column, meant, seen[question].p, rng)
    return answers
