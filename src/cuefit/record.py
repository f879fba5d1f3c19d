"""What is kept of one model's fit to one participant. These fields are the stored format."""

from math import exp, log, nan

from pydantic import Field

from cuefit.model import Plain


class Estimate(Plain):
    value: float
    low: float  # the 95% interval; equal to the value if that was fixed, and NaN for a tied parameter
    high: float
    bounds: tuple[float, float] | None = None  # of a free parameter


class Difference(Plain):
    """A read-out at one level of the conditions, less the same at another."""

    readout: str
    level: str
    versus: str
    estimate: Estimate


class Lapse(Plain):
    place: str
    column: str
    probability: float


class Diagnostics(Plain):
    converged: bool = True
    at_bound: tuple[str, ...] = ()
    undetermined: tuple[str, ...] = ()  # their intervals run into the limits of the search
    ridges: tuple[tuple[str, str, float], ...] = ()  # pairs whose estimates trade off, with the correlation
    shortfalls: tuple[float, ...] = ()  # how far below the best each start ended, in nats
    quadrature_error: float = 0.0
    quadrature_tolerance: float = 0.0
    likely_lapses: tuple[Lapse, ...] = ()
    rank: int | None = None  # how many of the free parameters the design could determine
    determined: int | None = None  # and how many the data do


class Addition(Plain):
    """Something that a model may be given: a parameter, a value for each level of one, or joint reports."""

    name: str  # of the parameter, or "reports"
    by: str | None = None
    with_empty: bool = False  # whether the rows on which `by` is empty make a level


class Call(Plain):
    """The evidence for an addition."""

    addition: Addition
    gain: float  # in nats
    p: float


class Place(Plain):
    """Some of the answers in one column."""

    column: str
    cues: tuple[str, ...]  # the stimulus columns that are filled
    spans: dict[str, tuple[float, float] | str]  # of stimuli, conditions and the like


class FitCheck(Plain):
    """How a fit stands against the answers themselves."""

    explained: float  # the share of the log likelihood above guessing that any model could explain
    p: float  # of a miss this large, if the model is true
    misses: bool  # whether the miss is both sure and large
    place: Place  # of the worst miss
    finding: str  # the same in words, with its direction
    calls: tuple[Call, ...] = ()  # the additions that the data call for, the strongest first


class Record(Plain):
    """What is kept of one model for one participant."""

    participant: str
    model: str
    failure: str | None = None


class Fit(Record):
    n: int = 0  # answers
    k: int = 0  # free parameters
    loglik: float = nan
    guess_loglik: float = nan  # of answering at random
    discrete: bool = False  # whether every answer is one of a few
    estimates: dict[str, Estimate] = Field(default_factory=dict)
    diagnostics: Diagnostics = Diagnostics()
    cv_loglik: float | None = None  # of held-out answers
    log_evidence: float | None = None
    log_evidence_error: float | None = None
    check: FitCheck | None = None
    readouts: dict[str, str] = Field(default_factory=dict)  # those among the estimates, and what each means
    differences: tuple[Difference, ...] = ()

    @property
    def free_values(self) -> dict[str, float]:
        return {name: estimate.value for name, estimate in self.estimates.items() if estimate.bounds}

    @property
    def explained(self) -> float:
        return self.check.explained if self.check else nan

    @property
    def misses(self) -> bool:
        return bool(self.check and self.check.misses)

    @property
    def determined(self) -> int:
        return self.k if self.diagnostics.determined is None else self.diagnostics.determined

    @property
    def aic(self) -> float:
        return 2 * self.k - 2 * self.loglik

    @property
    def bic(self) -> float:
        return self.k * log(self.n or nan) - 2 * self.loglik

    @property
    def r2(self) -> float:
        """Against guessing (Cox & Snell)."""
        return 1 - exp(min(2 * (self.guess_loglik - self.loglik) / (self.n or nan), 700))

    @property
    def r2_nagelkerke(self) -> float:
        """R² over the most that it could be. On densities that would depend on the units."""
        return self.r2 / (1 - exp(2 * self.guess_loglik / self.n)) if self.discrete else nan
