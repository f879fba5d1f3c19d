"""What a recovery study is asked, and what it keeps of each person. These fields are the stored format."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, FiniteFloat

from cuefit.model import Names, Plain
from cuefit.optimize.options import FitOptions, Seed
from cuefit.record import Estimate


class Study(Plain):
    """What was asked of `recover`, which describes the fields."""

    people: Annotated[int, Field(ge=2, le=100_000)]
    truth: dict[
        str, Annotated[tuple[FiniteFloat, FiniteFloat], AfterValidator(lambda ends: tuple(sorted(ends)))]
    ]
    repeats: Annotated[int, Field(ge=1)]
    sizes: Annotated[
        tuple[Annotated[int, Field(ge=2, le=1_000_000)], ...],
        AfterValidator(lambda sizes: tuple(sorted({*sizes}))),
    ]
    precision: dict[str, Annotated[float, Field(gt=0)]]
    correct: Annotated[float, Field(gt=0, lt=1)] | None
    tasks: Names
    true_reports: Literal["separate", "joint"] | None
    criterion: str
    effort: FitOptions
    seed: Seed
    from_fits: bool


class Person(Plain):
    model: str  # that is true
    number: int
    trials: int  # the median, where people ran their own trials
    truth: dict[str, float]
    estimates: dict[str, Estimate] = Field(default_factory=dict)  # under the true model
    undetermined: tuple[str, ...] = ()
    converged: bool = True
    scores: dict[str, float] = Field(default_factory=dict)  # of each model, in nats
    failure: str | None = None
