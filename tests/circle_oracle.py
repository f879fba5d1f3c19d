"""Two cues on a circle, by brute force in plain NumPy: a sum over a fine grid of both measurements."""

import numpy as np
from scipy.special import i0e

BINS, STEPS = 600, 14_400  # of the percept, wider than the grid's own steps; and of its interpolated density


def concentration(sd):
    return np.radians(sd) ** -2.0


def log_i0(kappa):
    return np.log(i0e(kappa)) + kappa


def measurements(stimulus, sd, size):
    """Angles in radians and their masses. An absent cue has one point, with no concentration."""
    if np.isnan(stimulus):
        return np.zeros(1), np.ones(1), 0.0
    noise = min(np.pi, 9 * np.radians(sd)) * ((np.arange(size) + 0.5) * 2 / size - 1)
    mass = np.exp(concentration(sd) * (np.cos(noise) - 1))
    return np.radians(stimulus) + noise, mass / mass.sum(), concentration(sd)


def outcomes(name, p, visual, auditory, size=700):
    """For each way the decision goes: masses, each cue's percept in radians, and the chance of "same"."""
    size = size if visual + auditory == visual + auditory else 200_000
    xv, mv, kv = measurements(visual, p["sigma_visual"], size)
    xa, ma, ka = measurements(auditory, p["sigma_auditory"], size + 37)
    mass, k0 = np.outer(mv, ma), concentration(p["prior_sd"])
    prior = k0 * np.exp(1j * np.radians(p.get("prior_mean", 0)))
    zv, za = kv * np.exp(1j * xv)[:, None] + 0 * mass, ka * np.exp(1j * xa) + 0 * mass
    fused, own = np.angle(zv + za + prior), np.angle([zv + prior, za + prior])
    if name in ("fusion", "segregation"):
        return [(mass, [fused, fused] if name == "fusion" else own, float(name == "fusion"))]
    odds = log_i0(abs(zv + za + prior)) + log_i0(k0) - log_i0(abs(zv + prior)) - log_i0(abs(za + prior))
    common = p["p_common"] / (p["p_common"] + (1 - p["p_common"]) * np.exp(np.minimum(-odds, 600)))
    if name == "causal-averaging":
        return [(mass, np.angle(common * np.exp(1j * fused) + (1 - common) * np.exp(1j * own)), common > 0.5)]
    chosen = common if name == "causal-matching" else common > 0.5
    return [(mass * chosen, [fused, fused], 1.0), (mass * (1 - chosen), own, 0.0)]


def density(parts, cue, motor_sd=0.0):
    """Of the report, a degree, at even steps from 0°. The blur of the cubic B-spline bins is undone."""
    total = np.zeros(BINS)
    for mass, percepts, _ in parts:
        place = np.ravel(percepts[cue]) / (2 * np.pi) * BINS
        knot = np.floor(place).astype(int)
        t = place - knot
        shares = (1 - t) ** 3, 3 * t**3 - 6 * t**2 + 4, -3 * t**3 + 3 * t**2 + 3 * t + 1, t**3
        for step, share in enumerate(shares, -1):
            total += np.bincount((knot + step) % BINS, mass.ravel() * share / 6, BINS)
    cycles = np.arange(BINS // 2 + 1)
    blur = np.exp(-((cycles * np.radians(motor_sd)) ** 2) / 2) / np.sinc(cycles / BINS) ** 4
    return np.fft.irfft(np.fft.rfft(total) * blur, STEPS) * STEPS / 360


def at(curve, angles):
    return np.interp(angles, np.arange(STEPS) * 360 / STEPS, curve, period=360)


def between(curve, low, high):
    """The chance of a report on the arc from `low` up to `high`."""
    steps = (np.arange(20_000) + 0.5) / 20_000
    return at(curve, low + (high - low) * steps).mean() * (high - low)


def loglik(name, p, table, size=700):
    """Of separate continuous reports, and of any answers in `same`."""
    total, lapse = 0.0, p.get("lapse", 0)
    for stimuli, rows in table.groupby(["stim_visual", "stim_auditory"], dropna=False):
        parts = outcomes(name, p, *stimuli, size)
        for cue, column in enumerate(["resp_visual", "resp_auditory"]):
            if column in rows and len(reports := rows[column].dropna()):
                curve = density(parts, cue, p.get("motor_sd", 0))
                total += np.log((1 - lapse) * at(curve, reports) + lapse / 360).sum()
        if "same" in rows:
            yes = (1 - lapse) * sum((mass * same).sum() for mass, _, same in parts) + lapse / 2
            total += np.log(np.where(rows["same"].dropna(), yes, 1 - yes)).sum()
    return total
