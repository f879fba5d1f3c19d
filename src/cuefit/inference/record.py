"""What is kept of one model's fit to one participant. These fields are the stored format."""

from math import exp, log, nan

from pydantic import Field

from cuefit.model import Plain


class Estimate(Plain):
    value: float
    low: float  # the 95% interval; equal to the value if that was fixed, and NaN if a formula gave it
    high: float
    bounds: tuple[float, float] | None = None  # of a free parameter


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


class Fit(Plain):
    participant: str
    model: str
    n: int = 0  # answers
    k: int = 0  # free parameters
    loglik: float = nan
    guess_loglik: float = nan  # of answering at random
    discrete: bool = False  # whether every answer is one of a few
    estimates: dict[str, Estimate] = Field(default_factory=dict)
    diagnostics: Diagnostics = Diagnostics()
    failure: str | None = None
    cv_loglik: float | None = None  # of held-out answers
    log_evidence: float | None = None
    log_evidence_error: float | None = None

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
