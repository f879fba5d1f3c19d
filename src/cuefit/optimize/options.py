"""What a fit is asked to do. These fields are part of the stored format."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from cuefit.model import Plain

IntervalMethod: TypeAlias = Literal["auto", "profile", "bootstrap"]
Seed: TypeAlias = Annotated[int, Field(ge=0)]


class FitOptions(Plain):
    """How hard a fit tries, and what it works out besides the estimates. `fit` describes the fields."""

    starts: Annotated[int, Field(ge=1, le=1000)] | None = None
    tolerance: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 1e-3  # nats that may be left to gain
    intervals: IntervalMethod = "auto"
    resamples: Annotated[int, Field(ge=100, le=100_000)] = 400
    folds: Annotated[int, Field(ge=2, le=100)] | None = None
    blocks: bool = False
    evidence: bool = False
    priors: dict[str, str] = Field(default_factory=dict)
    seed: Seed = 0

    @property
    def cost(self) -> float:
        """Roughly, in plain fits."""
        return (
            1 + (self.folds or 0) + 5 * self.evidence + self.resamples / 5 * (self.intervals == "bootstrap")
        )
