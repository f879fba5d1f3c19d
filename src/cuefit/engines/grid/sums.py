"""Inference by sums over the source, for priors of any shape and noise that depends on the source."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, reduce
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from cuefit.dual import chain, mapped, plain
from cuefit.engines.grid.sources import source_nodes
from cuefit.errors import InputError
from cuefit.observers.hypotheses import SD_LIMIT, Cause, Hypothesis
from cuefit.observers.observer import Observer
from cuefit.observers.scene import Beliefs
from cuefit.observers.shapes import COUPLING_SHAPE, PRIOR_SHAPE, Curve, Prior
from cuefit.parameters import Signal, Value, Values, is_plain

FAINTEST = -300  # the least log likelihood of a source against the best; a product of two must not underflow
POINTS, MARGIN = 241, 0.1  # of a curve that is drawn; and beyond each end of it, as a share
TEMPERED = 1 / 16  # a power of the posterior, which leaves the mean of a normal one where it is

NoiseCurve: TypeAlias = Callable[..., np.ndarray]  # the assumed SD at each source, with tangents if asked
Explained: TypeAlias = tuple[np.ndarray, dict[str, np.ndarray]]  # the evidence, and the estimate of each cue


class Account(NamedTuple):
    hypothesis: Hypothesis
    causes: list[tuple[Cause, Prior]]
    offsets: dict[str, Value]  # the SD of a cue's own Gaussian offset from its cause


class Sums:
    """An observer in one condition, with one or two cues. The values in `p` are single numbers."""

    def __init__(
        self,
        observer: Observer,
        p: Values,
        cues: Sequence[str],
        noise: Mapping[Signal, NoiseCurve],
        curves: Mapping[str, Curve],
        merge: bool,
    ) -> None:
        self.p, self.noise = p, noise
        coupling = curves.get(COUPLING_SHAPE.name) if len(noise) == 2 else None
        # A corner in the coupling prior would cut across the panels of the sum.
        self.coupling = coupling and coupling._replace(level_ends=True)
        self.accounts: list[Account] = []
        priors: dict[tuple[int, int], Prior] = {}
        for hypothesis, by_dimension in observer.accounts(p, cues, list(noise), merge):
            (causes,), account = by_dimension.values(), Account(hypothesis, [], {})
            # A cue's last cause is drawn from the prior, and one before that is its offset.
            last = {cue: cause for cause in causes for cue in cause.loadings}
            for cause in causes:
                if cause.is_noise or not all(is_plain(loading, 1) for loading in cause.loadings.values()):
                    raise _unfit(observer)
                if all(cause is last[cue] for cue in cause.loadings):
                    if is_plain(cause.sd, 0):
                        raise _unfit(observer)
                    prior = Prior(p, cause.mean, cause.sd, curves.get(PRIOR_SHAPE.name))
                    account.causes.append((cause, priors.setdefault((id(cause.mean), id(cause.sd)), prior)))
                else:
                    cue, *others = cause.loadings
                    if others or cue in account.offsets or not is_plain(cause.mean, 0):
                        raise _unfit(observer)
                    account.offsets[cue] = cause.sd
            self.accounts.append(account)
        self.priors = list(priors.values())

    def beliefs(self, measurements: Mapping[Signal, np.ndarray], depth: int, *, crossed: bool) -> Beliefs:
        """At measurements that are paired off, or `crossed`: then the first cue's run down a table's rows."""
        offsets = [float(plain(sd)) for account in self.accounts for sd in account.offsets.values()]
        sources, widths = source_nodes(
            [(x, partial(self.noise[signal], differentiate=False)) for signal, x in measurements.items()],
            self.priors,
            [*offsets, *(np.diff(self.coupling.knots) / 2 if self.coupling else ())],
            depth,
        )
        sds = {signal: self.noise[signal](sources, differentiate=True) for signal in measurements}
        densities = {prior: prior.density(sources) for prior in self.priors}

        def nodes_at(power: float) -> _Nodes:
            likelihoods = {s.cue: _likelihood(x, sources, sds[s], power) for s, x in measurements.items()}
            masses = {prior: (x if power == 1 else x**power) * widths for prior, x in densities.items()}
            return _Nodes(sources, widths, likelihoods, masses, crossed)

        nodes, log_weights, estimates = nodes_at(1), [], []
        for account in self.accounts:
            log_evidence, faintest, own = nodes.weigh(account, self.coupling)
            # At a vast conflict the sum underflows. That matters only if no other hypothesis can take over.
            if (
                plain(account.hypothesis.weight) > 1 - 1e-9
                and (lost := faintest < np.exp(0.9 * FAINTEST)).any()
            ):
                rough = nodes_at(TEMPERED).weigh(account, self.coupling)[2]
                own = {cue: np.where(lost, rough[cue], x) for cue, x in own.items()}
            log_weights.append(log_evidence + np.log(np.maximum(account.hypothesis.weight, 1e-300)))
            estimates.append({signal: own[signal.cue] for signal in measurements})
        return Beliefs(log_weights, estimates, [account.hypothesis.common for account in self.accounts])

    def curves(self, low: float, high: float) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        """Give the name, the places and the heights of each noise and prior, over a range of stimuli."""
        margin = MARGIN * (high - low) or 1
        sources = np.linspace(low - margin, high + margin, POINTS)
        for signal, noise in self.noise.items():
            yield f"noise of {signal.cue}", sources, noise(sources, differentiate=True)
        for account in self.accounts:
            for cause, prior in account.causes:
                shared = cause.mean is self.p.prior_mean and cause.sd is self.p.prior_sd
                if prior.curve or min(plain(part.scale) for part in prior.parts) < SD_LIMIT:
                    name = "prior" if shared else f"prior of {', '.join(cause.loadings)}"
                    yield name, sources, prior.density(sources)
        if self.coupling:
            gaps = np.linspace(*self.coupling.span, POINTS) * (1 + MARGIN)
            yield "coupling prior", gaps, self.coupling(gaps)


def _unfit(observer: Observer) -> InputError:
    return InputError(
        f"{type(observer).__name__} cannot have a shaped prior or growing noise. That takes hypotheses in"
        " which each cue has one cause from the prior, and at most one offset of its own, with a mean of 0."
    )


class _Nodes(NamedTuple):
    sources: np.ndarray
    widths: np.ndarray
    likelihoods: Mapping[str, np.ndarray]  # (measurements, sources) for each cue
    masses: Mapping[Prior, np.ndarray]
    crossed: bool

    def weigh(
        self, account: Account, coupling: Curve | None
    ) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        """The log evidence, the least of the sums behind it, and the estimate of each cue."""
        tops = [plain(self.masses[prior]).max() for _, prior in account.causes]
        causes = [
            (list(x.loadings), self.masses[prior] / top)
            for (x, prior), top in zip(account.causes, tops, strict=True)
        ]
        if coupling:
            explained = [self.coupled({cue: masses for (cue,), masses in causes}, coupling)]
        else:
            explained = [self.explain(cues, masses, account.offsets) for cues, masses in causes]
        return (
            sum((np.log(total) for total, _ in explained), np.log(tops).sum()),
            reduce(np.minimum, [plain(total) for total, _ in explained]),
            {cue: estimate for _, part in explained for cue, estimate in part.items()},
        )

    def explain(self, cues: Sequence[str], masses: np.ndarray, offsets: Mapping[str, Value]) -> Explained:
        """By one cause, which has these prior masses."""
        own = {cue: self.likelihoods[cue] for cue in cues}
        spread = {cue: _spread(self.sources, self.widths, offsets[cue]) for cue in cues if cue in offsets}
        factors = own | {cue: own[cue] @ matrix for cue, matrix in spread.items()}
        evidence = self.total(factors, masses)
        if spread:
            moved = {cue: own[cue] * self.sources for cue in cues}
            moved |= {cue: moved[cue] @ matrix for cue, matrix in spread.items()}
            estimates = {cue: self.total(factors | {cue: moved[cue]}, masses) / evidence for cue in cues}
        else:
            estimates = dict.fromkeys(cues, self.total(factors, masses * self.sources) / evidence)
        return evidence, estimates

    def coupled(self, masses: Mapping[str, np.ndarray], coupling: Curve) -> Explained:
        """By two causes, whose pairs are weighted by the coupling prior of the first less the second."""
        (first, second), ones = masses, np.ones(len(self.sources))
        own = {cue: self.likelihoods[cue] * x for cue, x in masses.items()}
        across = coupling(self.sources - self.sources[:, None])
        factors = own | {second: own[second] @ across}
        moved = own | {second: (own[second] * self.sources) @ across}
        evidence = self.total(factors, ones)
        sums = {first: self.total(factors, self.sources), second: self.total(moved, ones)}
        return evidence, {cue: total / evidence for cue, total in sums.items()}

    def total(self, factors: Mapping[str, np.ndarray], masses: np.ndarray) -> np.ndarray:
        """The sum over the sources of `masses`, times a factor like the likelihood for one cue or both."""
        first, *second = (factors[cue] for cue in self.likelihoods if cue in factors)
        if not self.crossed:
            total = (first * second[0] if second else first) @ masses
        elif second:
            total = first @ (second[0] * masses).T
        else:
            total = (first @ masses).reshape(
                *((-1, 1) if next(iter(self.likelihoods)) in factors else (1, -1))
            )
        return cast(np.ndarray, total)


def _likelihood(measurements: np.ndarray, sources: np.ndarray, sd: np.ndarray, power: float) -> np.ndarray:
    """(measurements, sources), against each row's highest. A source with no valid noise is ruled out."""
    valid = (plain(sd) > 0) & np.isfinite(plain(sd))
    log_sd = np.log(np.where(valid, sd, 1.0))
    squares = np.square((measurements[:, None] - sources) * np.exp(-plain(log_sd)))
    logs = (-0.5 * power) * squares - np.where(valid, power * plain(log_sd), np.inf)
    heights = np.exp(np.maximum(logs - np.maximum(logs.max(axis=1, keepdims=True), -1e300), FAINTEST))
    return chain(heights, (heights * (squares - 1), power * log_sd))


def _spread(sources: np.ndarray, widths: np.ndarray, sd: Value) -> np.ndarray:
    """The chance of each source (rows) given each cause (columns), when an offset of this SD parts them."""
    squares = np.square(sources[:, None] - sources) / 2
    chances = np.exp(-np.minimum(squares / (np.square(sd) + 1e-100), -FAINTEST)) * widths[:, None]
    normalised: np.ndarray = chances / mapped(lambda x: x.sum(axis=-2), chances)
    return normalised
