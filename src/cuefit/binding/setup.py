"""A model meets an experiment: which signals there are, and so which parameters."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd

from cuefit.binding.angles import needs_line, require_arc
from cuefit.binding.conditions import read_by, subject
from cuefit.errors import InputError, quoted, unknown
from cuefit.model import Model
from cuefit.observers import OBSERVERS, look_up
from cuefit.observers.circular import on_circle
from cuefit.observers.observer import P_COMMON
from cuefit.parameters import Parameter, Signal, suffixed
from cuefit.table.trials import Trials, split_signals
from cuefit.tasks import TASKS, answer_columns
from cuefit.tasks.task import LAPSE, MOTOR_SD, Setup
from cuefit.trials.angles import with_period
from cuefit.trials.names import of_kind
from cuefit.trials.reaching import is_reaching

MOST_CUES = 4
MOST_SIGNALS = 9


def set_up(model: Model, trials: Trials) -> Setup:
    observer, rule = look_up(model.name)
    signals = tuple(Signal(*parts) for parts in split_signals(trials.signals).values())
    if not observer.encoding:  # it names its own signals, whose dimensions two columns alone would not show
        known = {signal.name: signal for signal in observer.example_signals}
        signals = tuple(known.get(signal.name, signal) for signal in signals)
    dimensions = tuple(dict.fromkeys(signal.dimension for signal in signals))
    logged = dimensions * model.log_scale if isinstance(model.log_scale, bool) else model.log_scale
    joint = model.reports == "joint" or observer.always_joint
    setup = Setup(model.name, observer, rule, signals, joint, logged, model.judged_cue)
    if period := with_period(trials, model.period).period:
        if reason := needs_line(model, trials):
            require_arc(reason, trials, period)
        else:
            setup = replace(setup, observer=on_circle(observer, period), period=period)
    if of_kind(trials.table, "test") and not observer.compares_intervals:
        raise InputError(f'"{model.name}" cannot compare two intervals. Use another model or task.')
    if observer.reaches and not is_reaching(trials.table):
        raise InputError(
            f'"{model.name}" models reaching. It needs the columns rotation and reach, and no cues.'
        )
    if is_reaching(trials.table) and not observer.reaches:
        names = [name for name, each in OBSERVERS.items() if each.reaches]
        raise InputError(f'"{model.name}" does not model reaching under a rotation. Use {quoted(names)}.')
    if len(setup.cues) > MOST_CUES or len(signals) > MOST_SIGNALS:
        raise InputError(
            f"A model takes up to {MOST_CUES} cues and {MOST_SIGNALS} stimulus columns, and there are"
            f" {quoted(f'stim_{name}' for name in trials.signals)}. Leave some out with --drop."
        )
    for signal in observer.limits.keys() & set(signals):
        (low, high), values = observer.limits[signal], trials.table[f"stim_{signal.name}"].to_numpy()
        for position in np.flatnonzero((values < low) | (values > high)):
            raise InputError(
                f'{trials.place(position)}, column "stim_{signal.name}": {values[position]:g} is not between'
                f" {low:g} and {high:g}. Rescale the column, for instance with --values."
            )
    for dimension in set(logged) - set(dimensions):
        raise unknown("dimension", dimension, dimensions)
    if model.judged_cue not in (None, *setup.cues, *trials.signals):
        raise unknown("cue", str(model.judged_cue), setup.cues)
    return replace(setup, questions=_questions(model, trials), task_parameters=_of_tasks(setup, trials))


def _questions(model: Model, trials: Trials) -> tuple[str, ...]:
    """Give the questions that the trials ask, and any for which the model names a prior."""
    asked = [task.question(column) for column, task in answer_columns(trials.table).items()]
    read = read_by(model.params.values())
    for name in (subject(name) for name in model.params if name not in read):
        if match := re.fullmatch(rf"{P_COMMON.name}_(.+)", name):
            asked.append(match[1])
    return tuple(filter(None, dict.fromkeys(asked)))


def _of_tasks(setup: Setup, trials: Trials) -> tuple[Parameter, ...]:
    """The parameters of all tasks. One that no answer depends on is not fitted."""
    answered = [
        task for name, task in answer_columns(trials.table).items() if trials.table[name].notna().any()
    ]
    used = {MOTOR_SD.base, *(parameter.base for task in answered for parameter in task.parameters)}
    declared = {each.name: each for task in TASKS.values() for each in task.declare(setup, trials)}
    return tuple(each if each.base in used else replace(each, fitted=False) for each in declared.values())


@contextmanager
def refusal_by(setup: Setup) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f'"{setup.name}" cannot model these trials: {error}.') from None


def declared_parameters(setup: Setup) -> dict[str, Parameter]:
    """Every parameter that the model could have, in the order in which results list them."""
    with refusal_by(setup):
        own = setup.observer.declare(setup.signals)
    of_tasks = setup.task_parameters or _of_tasks(setup, Trials(pd.DataFrame()))
    taken = {each.name for parameter in (*own, *of_tasks) for each in parameter.expanded(setup.signals)}
    by_question = [
        replace(each, name=name, about=f'the same, when asked "{question}"', fitted=False, question=question)
        for each in own
        for question in setup.questions
        if each.name == P_COMMON.name and not setup.observer.learns
        if (name := suffixed(each.name, question)) not in taken
    ]
    own = [*own, *by_question, *setup.observer.shapes]
    listed = [
        *(parameter for parameter in own if parameter.between_cues),
        *(
            parameter
            for parameter in setup.observer.encoding
            if parameter.name != "rho" or len(setup.cues) == 2
        ),
        *(parameter for parameter in own if not parameter.between_cues),
        *(parameter for parameter in of_tasks if parameter.name not in [each.name for each in own]),
        LAPSE,
    ]
    perceived = list(filter(setup.observer.perceives, setup.signals))
    return {
        each.name: each
        for parameter in listed
        for each in parameter.expanded(perceived if parameter in of_tasks else setup.signals)
    }
