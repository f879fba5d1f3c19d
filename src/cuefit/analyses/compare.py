"""`compare`, and its result."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from cuefit import figures
from cuefit.analyses.result import Result
from cuefit.errors import InputError
from cuefit.results.compare import compare_models
from cuefit.results.comparison import ComparisonData
from cuefit.results.fits import FitsData
from cuefit.results.samples import SamplesData
from cuefit.terminal.group import comparison_summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def compare(
    *results: FitsData | SamplesData, criterion: str | None = None, families: Mapping[str, Sequence[str]] = {}
) -> "Comparison":
    """Compare the models in one or more results of `fit`, or of `sample`, on the same trials.

    criterion: "loo", "evidence", "cv", "bic" or "aic". By default, the first of these that they all have.
    families: the labels of the models in each, as in {"causal": ["causal-averaging", "causal-matching"]}.
        A model that is in none makes a family of its own.
    """
    if not results or not all(isinstance(each, FitsData | SamplesData) for each in results):
        raise InputError("Give results of `fit` or `sample` to compare, as in compare(fits).")
    return Comparison.of(compare_models(results, criterion, families))


class Comparison(ComparisonData, Result):
    """Scores are in nats, and higher is better. `print` it for a summary."""

    def figures(self) -> dict[str, "Figure"]:
        return {"comparison": figures.draw_comparison(self)}

    def summary(self) -> str:
        return comparison_summary(self)
