"""Which additions the data call for: Rao's score test of each, at a fit that lacks it.

No wider model is compiled. A shift or a gain moves the stimuli, motor noise blurs the reports, and the slope
of a noise for one level of a condition is the part of its slope that those trials give.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import chdtrc, ndtr

from cuefit.checks.additions import JOINT, is_open, noise_conditions, reports_finely
from cuefit.engines.cases import Group
from cuefit.engines.signature import answers_in
from cuefit.optimize.objective import Objective
from cuefit.optimize.search import Optimum
from cuefit.parameters import Signal, suffixed
from cuefit.record import Addition, Call

# In sensory SDs. A longer nudge would bias the slope, and call for a shift that `side_bias` already makes.
NUDGE, BLUR = 1e-5, 0.7  # of a stimulus and of a report


class ScoreTests:
    """Slopes are summed over each trial's answers, so the tests hold even if those are dependent."""

    def __init__(self, objective: Objective, optimum: Optimum) -> None:
        self.objective, self.binding, self.point = objective, objective.binding, optimum.point
        self.depths, space = optimum.rough_depths, objective.binding.space
        (self.logs,), (self.slopes,) = objective.scores(self.point[None], self.depths)
        self.by_trial = dict(zip(self.binding.definitions.free, self._summed(self.slopes), strict=True))
        self.roots = np.sqrt(self.binding.trials.counts)
        inside = (self.point > space.box[0]) & (self.point < space.box[1])
        self.basis = _orthonormal(self._summed(self.slopes[inside]) * self.roots)
        p = self.binding.by_trial(space.to_values(self.point))
        defined, self.noise = self.binding.definitions, {}
        for signal in self.binding.setup.signals:
            if (name := f"sigma_{signal.name}") in defined.varying:
                own = np.asarray(p.named[name])[defined.plays_part(name)[: len(self.roots)]]
                if own.size and np.median(own) > 0:
                    self.noise[signal] = np.median(own)

    def calls(self) -> list[Call]:
        """Each addition that could be tested, the strongest first."""
        calls = [*self._of_noise()]
        if not self.binding.setup.observer.learns:  # whose forecasts stand in for the stimuli
            calls += [*self._of_bias(), *self._of_motor_noise()]
        return sorted([*calls, *self._of_dependence()], key=lambda call: (call.p, -call.gain))

    def _of_noise(self) -> Iterator[Call]:
        for signal in self.noise:
            if (slopes := self.by_trial.get(name := f"sigma_{signal.name}")) is None:
                continue
            for column, levels, with_empty in noise_conditions(self.binding, signal):
                addition = Addition(name=name, by=column, with_empty=with_empty)
                # The slope of a noise is skewed, and its own scatter in a small level would mislead.
                pooled = np.sqrt(np.average(slopes**2, weights=self.roots**2 * levels.any(axis=0)))
                yield self._test(
                    addition, slopes * levels[1:], floor=pooled**2 * (levels[1:] @ self.roots**2)
                )
            if is_open(self.binding, weber := f"weber_{signal.name}") and len(self.noise) > 1:
                distances = np.nan_to_num(abs(self._stimuli(signal, 0)))
                yield self._test(Addition(name=weber), slopes * distances[None], one_sided=True)

    def _of_bias(self) -> Iterator[Call]:
        for signal, noise in self.noise.items():
            names = [f"{kind}_{signal.name}" for kind in ("shift", "gain")]
            if not any(is_open(self.binding, name) for name in names):
                continue
            step, intervals = NUDGE * noise, range(len(self.binding.contexts))
            slopes = [self._summed(self._change(partial(_nudged, signal, i, step)) / step) for i in intervals]
            by_gain = [x * np.nan_to_num(self._stimuli(signal, i)) for i, x in enumerate(slopes)]
            for name, own in zip(names, (sum(slopes), sum(by_gain)), strict=True):
                if is_open(self.binding, name):
                    yield self._test(Addition(name=name), np.atleast_2d(own))

    def _of_motor_noise(self) -> Iterator[Call]:
        for dimension in dict.fromkeys(signal.dimension for signal in self.noise):
            name = suffixed("motor_sd", dimension)
            if is_open(self.binding, name) and reports_finely(self.binding, dimension):
                step = BLUR * min(
                    noise for signal, noise in self.noise.items() if signal.dimension == dimension
                )
                moved = [self._change(partial(_moved, dimension, side * step)) for side in (-1, 1)]
                slopes = self._summed(np.expm1(np.minimum(moved, 10)).sum(axis=0))
                yield self._test(Addition(name=name), slopes[None], one_sided=True)

    def _of_dependence(self) -> Iterator[Call]:
        """Answers that share a measurement pull on a parameter the same way (White's information test)."""
        if self.binding.setup.joint or np.bincount(self.objective.origins.trials).max() < 2:
            return
        products = np.reshape([*self.by_trial.values()], (-1, len(self.roots))) ** 2 - self._summed(
            self.slopes**2
        )
        scatter = np.sqrt(products**2 @ self.roots**2)
        z = (products @ self.roots**2 / np.maximum(scatter, 1e-9)).max(initial=0)
        yield Call(addition=JOINT, gain=z**2 / 2, p=min(1, len(products) * ndtr(-z)))

    def _test(
        self, addition: Addition, slopes: np.ndarray, floor: np.ndarray | None = None, one_sided: bool = False
    ) -> Call:
        """Test what is left of `slopes` (new parameters, trials) beyond the fitted parameters' own."""
        slopes = slopes * self.roots
        left = slopes - slopes @ self.basis @ self.basis.T
        score, variance = left @ self.roots, left @ left.T
        # The fitted parameters may do all that the addition would, and leave only the error of the slopes.
        variance += np.diag(1e-4 * (slopes**2).sum(axis=1) + 1e-100)
        if floor is not None:
            variance += np.diag(np.maximum(floor - (slopes**2).sum(axis=1), 0) / 2)
        statistic = 0.0 if one_sided and score[0] < 0 else float(score @ np.linalg.solve(variance, score))
        return Call(addition=addition, gain=statistic / 2, p=chdtrc(len(score), statistic))

    def _change(self, edit: Callable[[Group], np.ndarray]) -> np.ndarray:
        """Give the change in each case's log probability, when the data of each group are edited."""
        cases = self.objective.cases
        edited = replace(cases, groups=[group._replace(data=edit(group)) for group in cases.groups])
        return np.asarray(self.objective.on(edited).scores(self.point[None], self.depths)[0][0] - self.logs)

    def _summed(self, of_cases: np.ndarray) -> np.ndarray:
        origins, count = self.objective.origins, len(self.binding.trials.table)
        sums = [np.bincount(origins.trials, row[origins.cases], count) for row in np.atleast_2d(of_cases)]
        return np.reshape(sums, (*of_cases.shape[:-1], count))

    def _stimuli(self, signal: Signal, interval: int) -> np.ndarray:
        setup = self.binding.setup
        stimuli = setup.stimuli(self.binding.trials, self.binding.conditions.intervals[interval])
        return np.asarray(stimuli[setup.signals.index(signal)])


def _orthonormal(rows: np.ndarray) -> np.ndarray:
    """Columns that span the rows."""
    rows = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-100)
    strengths, axes = np.linalg.eigh(rows @ rows.T)
    return np.asarray(rows.T @ axes[:, strengths > 1e-10] / np.sqrt(strengths[strengths > 1e-10]))


def _nudged(signal: Signal, interval: int, step: float, group: Group) -> np.ndarray:
    data, signature = group.data.copy(), group.signature
    if signal in (shown := (signature.present, signature.tested)[interval]):
        data[interval * len(signature.present) + shown.index(signal)] += step
    return data


def _moved(dimension: str, step: float, group: Group) -> np.ndarray:
    data, signature = group.data.copy(), group.signature
    mine = np.array([signal.dimension == dimension for signal in signature.setup.signals])
    for task, answer in zip(signature.tasks, answers_in(signature, list(data))[0], strict=True):
        if task.on_scale:
            for end in (answer.low, answer.high):  # which are views of the data
                end += step * mine[np.asarray(answer.target, int)]
    return data
