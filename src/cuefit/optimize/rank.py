"""How many parameters a design can determine: the rank of the information matrix (Rothenberg 1971)."""

import numpy as np

from cuefit.engines.accuracy import USUAL_DEPTH
from cuefit.optimize.objective import Objective
from cuefit.tasks import questions
from cuefit.trials.distinct import distinct_columns

ENOUGH_CASES = 1000
SINGULAR = 1e-10  # an eigenvalue of the information, scaled to a unit diagonal, below which it is rounding
IN_THE_NULL_SPACE = 0.01  # the share of a parameter's axis
TYPICAL_POINTS = 3


def design_rank(objective: Objective, information: np.ndarray) -> int:
    """Return how many parameters the design determines.

    `information` is at the estimate, where the rank can drop by chance, as when a probability is 1.
    """
    most = min(len(information), _degrees_of_freedom(objective))
    if _rank(information) >= most:
        return most
    return min(most, max(map(_rank, [information, *_typical_information(objective)])))


def confounded(information: np.ndarray, rank: int) -> np.ndarray:
    """Mark the parameters that can move, with others, and change no prediction."""
    null_space = np.linalg.eigh(_scaled(information))[1][:, : len(information) - rank]
    return np.asarray((null_space**2).sum(axis=1) > IN_THE_NULL_SPACE)


def determinable(objective: Objective, wanted: list[str]) -> list[str]:
    """Return the `wanted` free parameters that each raise the rank, given the others and earlier ones."""
    names, most = objective.binding.space.names, _degrees_of_freedom(objective)
    owners, typical = objective.binding.definitions.owners, _typical_information(objective)

    def rank(kept: list[str]) -> int:
        mine = [owners[name] in kept or owners[name] not in wanted for name in names]
        return min(most, max(_rank(information[np.ix_(mine, mine)]) for information in typical))

    kept: list[str] = []
    for name in wanted:
        if rank([*kept, name]) > rank(kept):
            kept.append(name)
    return kept


def _typical_information(objective: Objective) -> np.ndarray:
    starts = objective.binding.space.starts(TYPICAL_POINTS)
    sample = objective.on(objective.cases.thinned(ENOUGH_CASES))
    return sample.value_and_gradient(starts, USUAL_DEPTH).information


def _rank(information: np.ndarray) -> int:
    return int((np.linalg.eigvalsh(_scaled(information)) > SINGULAR).sum())


def _scaled(information: np.ndarray) -> np.ndarray:
    scales = np.sqrt(np.diag(information))
    scales = np.where(scales > 1e-9 * scales.max(initial=0), scales, np.inf)
    return np.asarray(information / scales / scales[:, None])


def _degrees_of_freedom(objective: Objective) -> int:
    """Count the independent numbers in the data. A yes/no condition gives one, however often it is run."""
    binding = objective.binding
    trials, asked = binding.trials, questions(binding.trials)
    if binding.setup.joint or any(task.continuous for task in asked.values()):
        return len(objective.cases.weights)
    condition = distinct_columns(conditions_of(objective))[1]
    return sum(
        len(np.unique(condition[trials.table[column].notna()])) * (len(task.choices(trials, column)) - 1)
        for column, task in asked.items()
    )


def conditions_of(objective: Objective) -> np.ndarray:
    """Return rows of numbers, with a column for each trial, that agree where the model expects the same."""
    binding = objective.binding
    stimuli = [binding.setup.stimuli(binding.trials, name) for name in binding.conditions.intervals]
    return np.asarray(np.nan_to_num(np.concatenate([objective.engine.contexts, *stimuli]), nan=np.inf))
