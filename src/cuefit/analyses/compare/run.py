"""`compare`: scoring the models of one or more results, which must be of the same trials."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cuefit.analyses.compare.result import CRITERIA, Comparison
from cuefit.analyses.records import Records, observed_columns
from cuefit.errors import InputError, quoted, unknown
from cuefit.model import require_own_labels
from cuefit.table.trials import Trials
from cuefit.tasks import answer_columns
from cuefit.wording import some


def compare(
    *results: Records[Any], criterion: str | None = None, families: Mapping[str, Sequence[str]] = {}
) -> Comparison:
    """Compare the models in one or more results of `fit`, or of `sample`, on the same trials.

    Parameters
    ----------
    *results : Fits or Samples
        Their models must have different labels.
    criterion : {"loo", "evidence", "cv", "bic", "aic"}, optional
        By default, the first of these that all the results have.
    families : mapping of str to sequence of str
        The labels of the models in each family. A model that is in none makes a family of its own.

    Returns
    -------
    Comparison
        Each participant's scores, and the random-effects selection for the group.

    Examples
    --------
    >>> cf.compare(fits, families={"causal": ["causal-averaging", "causal-matching"]}).families
    """
    if not results or not all(isinstance(each, Records) for each in results):
        raise InputError("Give results of `fit` or `sample` to compare, as in compare(fits).")
    first, *others = results
    labels = [model.label for result in results for model in result.models]
    require_own_labels(labels)
    for other in others:
        first.require_tasks()
        other.require_tasks()
        _require_same_trials(first.trials, other.trials)
    records = [record for result in results for record in result.records if not record.failure]
    criterion = _chosen(criterion, records)
    alike = all(type(other) is type(first) for other in others)
    doubt = first.check_comparable(results, criterion) if alike else ""
    people: dict[str, dict[str, float]] = {name: {} for name in first.trials.by_participant}
    for record in records:
        people[record.participant][record.model] = score(record, criterion)
    fitted = [label for label in labels if any(label in own for own in people.values())]
    scores = {
        name: [own[label] for label in fitted] for name, own in people.items() if len(own) == len(fitted)
    }
    if len(fitted) < 2 or not scores:
        raise InputError("A comparison needs two models or more, and someone to whom they were all fitted.")
    return Comparison(
        criterion=criterion,
        models=tuple(fitted),
        scores=scores,
        members=_members(families, fitted),
        left_out=tuple(name for name in people if name not in scores),
        doubt=doubt,
    )


def usual_comparison(result: Records[Any]) -> Comparison | None:
    """The comparison by the preferred criterion, or None if there is nothing to compare."""
    try:
        return compare(result)
    except InputError:
        return None


def score(record: object, criterion: str) -> float:
    return float(getattr(record, CRITERIA[criterion].field) * CRITERIA[criterion].factor)


def _chosen(wanted: str | None, records: Sequence[object]) -> str:
    if wanted is not None and wanted not in CRITERIA:
        raise unknown("criterion", wanted, CRITERIA)
    for name in [wanted] if wanted else CRITERIA:
        if all(getattr(record, CRITERIA[name].field, None) is not None for record in records):
            return name
    if wanted:
        raise InputError(f'To compare by "{wanted}", each result must come from {CRITERIA[wanted].source}.')
    raise InputError("To be compared with samples, fits need --evidence (evidence=True).")


def _require_same_trials(first: Trials, second: Trials) -> None:
    def contents(trials: Trials) -> dict[str, object]:
        table = trials.table[list(observed_columns(trials.table))].astype(float)
        table = table.dropna(subset=list(answer_columns(table)), how="all")  # such rows only teach
        rows = np.sort(pd.util.hash_pandas_object(table, index=False).to_numpy()).tobytes()
        scales = {
            column: trials.scale(task.subject(column)) if task.on_scale else task.choices(trials, column)
            for column, task in answer_columns(table).items()
        }
        return {"rows": (list(table), rows), "response ranges or levels": scales}

    remedy = "Likelihoods of different data cannot be compared: fit all the models to the same trials."
    if odd := first.by_participant.keys() ^ second.by_participant.keys():
        raise InputError(f"Only some of these results have the participants {some(sorted(odd))}. {remedy}")
    for name, own in first.by_participant.items():
        other = contents(second.by_participant[name])
        for what, content in contents(own).items():
            if content != other[what]:
                raise InputError(f'These results have different {what} for participant "{name}". {remedy}')


def _members(families: Mapping[str, Sequence[str]], labels: Sequence[str]) -> dict[str, tuple[str, ...]]:
    members = {name: (own,) if isinstance(own, str) else tuple(own) for name, own in families.items()}
    listed = [label for own in members.values() for label in own]
    for label in listed:
        if label not in labels:
            raise unknown("model", label, labels)
        if listed.count(label) > 1:
            raise InputError(f'"{label}" is in two families, or twice in one. Keep it in one place.')
    alone = {label: (label,) for label in labels if members and label not in listed}
    if clash := [name for name, own in members.items() if name in alone or not own]:
        raise InputError(f"The family {quoted(clash)} is empty, or has the name of a model outside it.")
    if len(members | alone) == 1:
        raise InputError("One family holds all the models, which leaves nothing to compare. Split it.")
    return members | alone
