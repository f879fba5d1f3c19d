"""Cells that look like slips. They stay in the trials, where a fit's lapse rate takes care of them."""

from collections.abc import Iterator
from typing import cast

import numpy as np
import pandas as pd

from cuefit.circle import wrapped
from cuefit.table.scale import FEW_LEVELS
from cuefit.table.trials import Trials
from cuefit.trials.angles import near_stimuli

FEWEST_TRIALS = 20  # fewer do not show what is usual
SLIP_SDS = 5.0
MIRROR_SDS = 2.5
STRAY_STIMULUS_SPANS = 10.0
Z_90 = 1.6449  # nine in ten normal errors are smaller than this many SDs

COLUMNS = ["participant", "file", "row", "column", "value", "reason", "position"]


def find_suspects(trials: Trials) -> pd.DataFrame:
    """A row for each suspicious cell, in the trials' order. `position` is its place in `trials.table`."""
    people, rows = pd.factorize(trials.table["participant"])[0], []
    for person, (participant, own) in enumerate(trials.by_participant.items()):
        for signal in trials.signals:
            for column, reason, cells in _suspects_of(own, signal):
                if cells.any():
                    positions = np.flatnonzero(people == person)[cells]
                    for at, (place, value) in zip(positions, own.table[column][cells].items(), strict=True):
                        rows.append((participant, *cast(tuple[str, int], place), column, value, reason, at))
    suspects = pd.DataFrame(rows, columns=COLUMNS).astype({"row": int, "value": float, "position": int})
    first_reasons = suspects.drop_duplicates(["position", "column"])
    return first_reasons.sort_values("position", kind="stable", ignore_index=True)


def _suspects_of(own: Trials, signal: str) -> Iterator[tuple[str, str, np.ndarray]]:
    """(column, reason, which trials) for one participant."""
    stimuli = own.table[f"stim_{signal}"].to_numpy()
    shown = ~np.isnan(stimuli)
    if own.counts[shown].sum() >= FEWEST_TRIALS:
        low, high = _quantile(stimuli[shown], [0.05, 0.95], own.counts[shown])
        margin = STRAY_STIMULUS_SPANS * (high - low) or np.inf
        yield (
            f"stim_{signal}",
            "far from the other stimuli",
            (stimuli < low - margin) | (stimuli > high + margin),
        )

    column = f"resp_{signal}"
    if column not in own.table or own.table[column].isna().all():
        return
    reports, scale = own.table[column].to_numpy(), own.scale(signal)
    impossible = scale.off_level(reports) if scale.levels else scale.outside(reports)
    if scale.levels:
        yield column, "not one of the levels", impossible
    else:
        yield column, "outside the range" if own.response_range else "far from the other reports", impossible

    reports = np.where(scale.at(scale.pile, reports), np.nan, reports)  # the pile is named as a whole
    usable = ~np.isnan(reports) & ~impossible
    if 0 < len(scale.levels) <= FEW_LEVELS or own.counts[usable].sum() < FEWEST_TRIALS:
        return  # among a few levels, no answer is far from the others
    if own.period:
        yield column, "far from the stimuli", _far_round(own, signal, reports, usable)
        return
    low, high, sd = _plausible_reports(own, signal, usable)
    if sd > 1e-9 * (scale.high - scale.low):
        slip = np.maximum(low - reports, reports - high) > SLIP_SDS * sd
        flip = np.maximum(low + reports, -reports - high) < MIRROR_SDS * sd
        yield column, "likely sign flip", slip & flip
        yield column, "far from the stimuli", slip


def _far_round(own: Trials, signal: str, reports: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """Which angles lie far outside the arc between their trial's cues. No sign means anything on a circle."""
    stimuli = own.table[f"stim_{signal}"].to_numpy()
    errors = near_stimuli(reports, own.table, signal, own.period) - stimuli
    gaps = wrapped(own.stimuli_like(signal) - stimuli[:, None], own.period)
    sd = _quantile(abs(errors[usable]), [0.9], own.counts[usable])[0] / Z_90
    beyond = np.maximum(np.fmin.reduce(gaps, axis=1) - errors, errors - np.fmax.reduce(gaps, axis=1))
    return np.asarray((beyond > SLIP_SDS * sd) & (sd > 1e-9))


def _plausible_reports(own: Trials, signal: str, usable: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Each trial's (lowest, highest) report before noise, and the noise's SD.

    A percept may lie anywhere between the cues, and this participant's line of report on stimulus allows
    for their own gain and shift.
    """
    stimuli, reports = (own.table[f"{kind}_{signal}"].to_numpy() for kind in ("stim", "resp"))
    x, y, weights = stimuli[usable], reports[usable], own.counts[usable]
    centre, level = np.average(x, weights=weights), np.average(y, weights=weights)
    slope = np.sum(weights * (x - centre) * (y - level)) / (np.sum(weights * (x - centre) ** 2) or 1)
    line = level + slope * (stimuli - centre)
    sd = _quantile(np.abs(y - line[usable]), [0.9], weights)[0] / Z_90
    anchors = np.column_stack([line, own.stimuli_like(signal)])
    return np.fmin.reduce(anchors, axis=1), np.fmax.reduce(anchors, axis=1), float(sd)


def _quantile(values: np.ndarray, shares: list[float], weights: np.ndarray) -> np.ndarray:
    return np.asarray(np.quantile(values, shares, weights=weights, method="inverted_cdf"))
