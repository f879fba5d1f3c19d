"""`compare` and its result: which model suits each person, and which suits the group."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from cuefit.errors import InputError, quoted, unknown
from cuefit.inference.resample import observed_columns
from cuefit.inference.selection import Selection, select
from cuefit.results.fits import Fits
from cuefit.results.result import Result
from cuefit.results.text import some, tabulated
from cuefit.trials.names import of_kind, subject_of
from cuefit.trials.raw import plural
from cuefit.trials.scale import ResponseScale
from cuefit.trials.table import Trials

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from cuefit.results.samples import Samples


class Criterion(NamedTuple):
    field: str  # of a record
    factor: float  # turns it into nats, of which more is better
    meaning: str
    source: str


# In order of preference.
CRITERIA = {
    "loo": Criterion("elpd_loo", 1, "PSIS-LOO", "`sample`"),
    "evidence": Criterion(
        "log_evidence", 1, "log evidence", "`sample`, or a fit with --evidence (evidence=True)"
    ),
    "cv": Criterion("cv_loglik", 1, "cross-validated log likelihood", "a fit with --folds 5 (folds=5)"),
    "bic": Criterion("bic", -0.5, "−BIC/2", "`fit`"),
    "aic": Criterion("aic", -0.5, "−AIC/2", "`fit`"),
}


def compare(
    *results: "Fits | Samples", criterion: str | None = None, families: Mapping[str, Sequence[str]] = {}
) -> "Comparison":
    """Compare the models in one or more results of `fit`, or of `sample`, on the same trials.

    criterion: "loo", "evidence", "cv", "bic" or "aic". By default, the first of these that they all have.
    families: the labels of the models in each, as in {"causal": ["causal-averaging", "causal-matching"]}.
        A model that is in none makes a family of its own.
    """
    if not results or not all(hasattr(each, "records") and hasattr(each, "trials") for each in results):
        raise InputError("Give results of `fit` or `sample` to compare, as in compare(fits).")
    labels = [model.label for result in results for model in result.models]
    for label in labels:
        if labels.count(label) > 1:
            raise InputError(f'Two models are called "{label}". Give each its own label.')
    for other in results[1:]:
        _require_same_trials(results[0].trials, other.trials)
    records: list[Any] = [record for result in results for record in result.records if not record.failure]
    criterion = _chosen(criterion, records)
    splits = {(r.effort.folds, r.effort.blocks, r.effort.seed) for r in results if isinstance(r, Fits)}
    if criterion == "cv" and len(splits) > 1:
        raise InputError("These fits were cross-validated on different folds. Fit the models in one call.")
    people: dict[str, dict[str, float]] = {name: {} for name in results[0].trials.by_participant}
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
    )


def ranked(result: "Fits | Samples") -> "Comparison | None":
    """The usual comparison, if there is anything to compare."""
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
        rows = np.sort(pd.util.hash_pandas_object(table, index=False).to_numpy()).tobytes()
        scales = {column: trials.scale(subject_of(column)) for column in of_kind(table, "resp")}
        scales |= dict.fromkeys(of_kind(table, "rating"), ResponseScale(*trials.ratings))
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


class Comparison(Result):
    """Scores are in nats, and higher is better. `print` it for a summary."""

    FILE: ClassVar = "comparison.json"
    FIGURES: ClassVar = ("comparison",)

    criterion: str
    models: tuple[str, ...]
    scores: Annotated[dict[str, list[float]], Field(min_length=1)]  # of each participant, for each model
    members: dict[str, tuple[str, ...]]  # of each family
    left_out: tuple[str, ...]  # participants to whom some model could not be fitted

    @property
    def table(self) -> pd.DataFrame:
        """A row for each model, the most frequent first.

        `delta` is how far its summed `score` is below the best, and `delta_se` is the standard error of that
        over participants. The rest is the random-effects selection.
        """
        scores = self._scores
        gaps = scores.rsub(scores[scores.sum().idxmax()], axis="index")
        table = pd.DataFrame(
            {
                "score": scores.sum(),
                "delta": gaps.sum(),
                "delta_se": gaps.std() * len(gaps) ** 0.5,
                "wins": scores.eq(scores.max(axis="columns"), axis="index").sum(),
            }
        )
        table = table.assign(**_columns(self._selection)).rename_axis("model").reset_index()
        return table.sort_values(["frequency", "score"], ascending=False, ignore_index=True)

    @property
    def families(self) -> pd.DataFrame:
        """The same selection among families, each with an equal prior whatever its size."""
        if not self.members:
            raise InputError('No families were named. Pass them, as in families={"causal": [...]}.')
        membership = np.array([[label in own for own in self.members.values()] for label in self.models])
        found = select(self._scores.to_numpy(), membership.astype(float))
        table = pd.DataFrame(
            {"family": list(self.members), **_columns(found), "omnibus_risk": found.omnibus_risk}
        )
        return table.sort_values("frequency", ascending=False, ignore_index=True)

    @property
    def participants(self) -> pd.DataFrame:
        """Each participant's score for each model, and the probability that it is theirs, given the group."""
        names = pd.MultiIndex.from_product([list(self.scores), self.models], names=["participant", "model"])
        return names.to_frame(index=False).assign(
            score=self._scores.to_numpy().ravel(), probability=self._selection.attribution.ravel()
        )

    @property
    def omnibus_risk(self) -> float:
        """The probability that all the models are equally frequent."""
        return float(self._selection.omnibus_risk)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"comparison": self.table, "attribution": self.participants}
        return tables | ({"families": self.families} if self.members else {})

    def figures(self) -> dict[str, "Figure"]:
        from cuefit.figures.comparison import draw_comparison

        return {
            "comparison": draw_comparison(self.table, self.participants, CRITERIA[self.criterion].meaning)
        }

    def summary(self) -> str:
        meaning, count = CRITERIA[self.criterion].meaning, len(self.scores)
        formats = dict.fromkeys(["score", "delta", "delta_se"], ".2f")
        formats |= dict.fromkeys(["frequency", "exceedance", "protected_exceedance"], ".3f")
        if count == 1 and not self.members:
            return tabulated(
                f"Models by {meaning}, best first", self.table[["model", "score", "delta"]], **formats
            )
        sections = [
            tabulated(
                f"Group selection (random effects) by {meaning}, over {plural(count, 'participant')}",
                self.table,
                **formats,
            )
            + f"\n  The probability that all the models are equally frequent is {self.omnibus_risk:.3f}."
            + f"\n  Left out, since a fit failed: {some(self.left_out)}." * bool(self.left_out)
        ]
        if self.members:
            sections.append(tabulated("Families", self.families.drop(columns="omnibus_risk"), **formats))
        return "\n\n".join(sections)

    @property
    def _scores(self) -> pd.DataFrame:
        return pd.DataFrame(list(self.scores.values()), list(self.scores), list(self.models))

    @cached_property
    def _selection(self) -> Selection:
        return select(self._scores.to_numpy(), np.eye(len(self.models)))


def _columns(found: Selection) -> dict[str, np.ndarray]:
    return {
        "frequency": found.frequency,
        "exceedance": found.exceedance,
        "protected_exceedance": found.protected,
    }
