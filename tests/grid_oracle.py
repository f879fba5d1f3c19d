"""Observers on a grid in plain NumPy, by brute force on even grids. It shares no code with cuefit."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import ndtr

CUES = ("visual", "auditory")
STEP = 0.1
SOURCES = np.arange(-90, 90, STEP) + STEP / 2
MEASUREMENTS = (np.linspace(-45, 45, 487), np.linspace(-60, 60, 523))


def normal(x, mean, sd):
    return np.exp(-(((x - mean) / sd) ** 2) / 2) / sd / np.sqrt(2 * np.pi)


def laplace(x, mean, scale):
    return np.exp(-abs(x - mean) / scale) / 2 / scale


def curve(knots, heights, ends="natural"):
    spline = CubicSpline(knots, np.log(heights), bc_type=ends)
    return lambda x: np.exp(spline(np.clip(abs(x) if knots[0] == 0 else x, knots[0], knots[-1])))


@dataclass
class Observer:
    noise: tuple[Callable, Callable]  # that it assumes
    prior: Callable
    p_common: float
    rule: str = "averaging"
    true_noise: tuple[Callable, Callable] | None = None
    gains: tuple[float, float] = (1, 1)
    motor_sd: float = 0
    lapse: float = 0
    offset_sd: float = 0  # of each cue from the common cause
    coupling: Callable | None = None  # of the discrepancy, in place of a common cause
    _one: list = field(init=False)

    def __post_init__(self):
        s = SOURCES
        prior = self.prior(s) / self.prior(s).sum()
        first, second = (normal(x[:, None], s, sd(s)) for x, sd in zip(MEASUREMENTS, self.noise, strict=True))
        self._one = [(each @ (prior * s)) / (each @ prior) for each in (first, second)]
        joint = np.diag(prior)
        if self.offset_sd:
            offsets = normal(s[:, None], s, self.offset_sd) * STEP
            joint = (offsets * prior) @ offsets.T
        if self.coupling:
            joint = np.outer(prior, prior) * self.coupling(s[:, None] - s)
        left, right = first @ joint, joint @ second.T
        together = left @ second.T + 1e-300
        self.fused = [(first * s) @ right / together, left @ (second * s).T / together]
        apart = np.outer(first @ prior, second @ prior)
        self.common = self.p_common * together / (self.p_common * together + (1 - self.p_common) * apart)

    def weights(self, stimuli):
        """Of each cue's measurements. An absent cue has one."""
        found = []
        for x, sd, gain, s in zip(
            MEASUREMENTS, self.true_noise or self.noise, self.gains, stimuli, strict=True
        ):
            weight = np.ones(1) if np.isnan(s) else normal(x, gain * s, sd(s))
            found.append(weight / weight.sum())
        return found

    def outcomes(self, stimuli):
        """Each way that a trial can go: its chance, the two percepts, P("same"), and P(one cause)."""
        weights = self.weights(stimuli)
        kept = np.ix_(*(each > 1e-13 for each in weights))
        mass, apart = np.outer(*weights)[kept], [self._one[0][:, None], self._one[1][None]]
        if np.isnan(stimuli).any():
            cue = int(np.isnan(stimuli[0]))
            return [(mass, [apart[cue][kept]] * 2, None, None)]
        common, fused = self.common[kept], [each[kept] for each in self.fused]
        apart = [np.broadcast_to(each, self.common.shape)[kept] for each in apart]
        if self.rule == "averaging":
            percepts = [common * a + (1 - common) * b for a, b in zip(fused, apart, strict=True)]
            return [(mass, percepts, common > 0.5, common)]
        chance = common if self.rule == "matching" else 1.0 * (common > 0.5)
        return [(mass * chance, fused, True, common), (mass * (1 - chance), apart, False, common)]

    def loglik(self, table, width=None, levels=None, joint=False):
        """Of reports, which need motor noise, and of "same"."""
        total = 0
        for stimuli, rows in table.groupby([f"stim_{cue}" for cue in CUES], dropna=False):
            outcomes = self.outcomes(np.array(stimuli))
            for row in rows.to_dict("records"):
                factors = [self._answers(row, *outcome[1:3], width, levels) for outcome in outcomes]
                factors = [[np.prod(each, axis=0)] for each in factors] if joint else factors
                for answer in zip(*factors, strict=True):
                    total += np.log(sum((x[0] * y).sum() for x, y in zip(outcomes, answer, strict=True)))
        return total

    def _answers(self, row, percepts, same, width, levels):
        found = []
        for cue, percept in zip(CUES, percepts, strict=True):
            if np.isnan(report := row.get(f"resp_{cue}", np.nan)):
                continue
            if levels:
                borders = [-np.inf, *(np.array(levels[1:]) + levels[:-1]) / 2, np.inf]
                low, high = (ndtr((x - percept) / self.motor_sd) for x in borders[levels.index(report) :][:2])
                found.append((1 - self.lapse) * (high - low) + self.lapse / len(levels))
            else:
                found.append((1 - self.lapse) * normal(report, percept, self.motor_sd) + self.lapse / width)
        if not np.isnan(row.get("same", np.nan)):
            found.append((1 - self.lapse) * (same == row["same"]) + self.lapse / 2 + 0 * percepts[0])
        return found
