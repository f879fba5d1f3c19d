"""Which model suits each person, and which suits the group."""

from functools import cached_property
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from cuefit.bayes.selection import Selection, select
from cuefit.errors import InputError
from cuefit.results.stored import Stored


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


class ComparisonData(Stored):
    """Scores are in nats, and higher is better."""

    FILE: ClassVar = "comparison.json"

    criterion: str
    models: tuple[str, ...]
    scores: Annotated[dict[str, list[float]], Field(min_length=1)]  # of each participant, for each model
    members: dict[str, tuple[str, ...]]  # of each family
    left_out: tuple[str, ...]  # participants to whom some model could not be fitted
    doubt: str = ""  # why no conclusion can be drawn from these scores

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
    def meaning(self) -> str:
        """The criterion, in words."""
        return CRITERIA[self.criterion].meaning

    @property
    def omnibus_risk(self) -> float:
        """The probability that all the models are equally frequent."""
        return float(self._selection.omnibus_risk)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"comparison": self.table, "attribution": self.participants}
        return tables | ({"families": self.families} if self.members else {})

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
