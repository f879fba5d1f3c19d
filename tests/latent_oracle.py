"""Causal inference with two cues, summed by brute force over a fine square of measurements in plain NumPy."""

import numpy as np
from scipy.special import expit, i0e
from scipy.stats import norm, vonmises

NAMES = ["posterior_common", "fused", "segregated_visual", "segregated_auditory"]
NAMES += ["percept_visual", "percept_auditory"]
SIZE = 701


def on_line(p, visual, auditory):
    """Give each pair of measurements its mass, posterior, fused estimate and two separate estimates."""
    z = np.linspace(-6.5, 6.5, SIZE)
    xv, xa = visual + p["sigma_visual"] * z[:, None], auditory + p["sigma_auditory"] * z
    v, a, s, mean = p["sigma_visual"] ** 2, p["sigma_auditory"] ** 2, p["prior_sd"] ** 2, p["prior_mean"]
    size = v * a + v * s + a * s  # Körding et al. (2007), equations 4 to 6
    one = -((xv - xa) ** 2 * s + (xv - mean) ** 2 * a + (xa - mean) ** 2 * v) / size / 2 - np.log(size) / 2
    two = -((xv - mean) ** 2 / (v + s) + (xa - mean) ** 2 / (a + s) + np.log((v + s) * (a + s))) / 2
    return (
        np.outer(norm.pdf(z), norm.pdf(z)),
        expit(one - two + np.log(p["p_common"] / (1 - p["p_common"]))),
        (xv / v + xa / a + mean / s) / (1 / v + 1 / a + 1 / s),
        (xv * s + mean * v) / (v + s),
        (xa * s + mean * a) / (a + s),
    )


def on_circle(p, visual, auditory):
    """Give the same in degrees with von Mises noise and prior, each estimate as a unit vector."""
    x = np.linspace(-np.pi, np.pi, SIZE, endpoint=False)
    kv, ka, ks = (np.radians(p[name]) ** -2 for name in ("sigma_visual", "sigma_auditory", "prior_sd"))
    zv, za = kv * np.exp(1j * x[:, None]), ka * np.exp(1j * x)
    zs = ks * np.exp(1j * np.radians(p["prior_mean"]))

    def log_i0(z):
        return np.log(i0e(abs(z))) + abs(z)

    odds = log_i0(zv + za + zs) + log_i0(zs) - log_i0(zv + zs) - log_i0(za + zs)
    return (
        np.outer(vonmises.pdf(x, kv, np.radians(visual)), vonmises.pdf(x, ka, np.radians(auditory))),
        expit(odds + np.log(p["p_common"] / (1 - p["p_common"]))),
        *(z / abs(z) for z in (zv + za + zs, zv + zs, za + zs)),
    )


def branches(rule, posterior, fused, visual, auditory):
    """Give each way to decide: its chance, its two percepts and its chance of "same"."""
    if rule == "averaging":
        blends = [posterior * fused + (1 - posterior) * own for own in (visual, auditory)]
        return [(1.0, *(x / abs(x) if np.iscomplexobj(x) else x for x in blends), 1.0 * (posterior > 0.5))]
    chance = posterior if rule == "matching" else 1.0 * (posterior > 0.5)
    return [(chance, fused, fused, 1.0), (1 - chance, visual, auditory, 0.0)]


def means(rule, p, trial, span=(-60, 60), circle=False):
    """Give the mean of each of `NAMES`, given all of the answers in `trial`."""
    mass, posterior, *estimates = (on_circle if circle else on_line)(
        p, trial["stim_visual"], trial["stim_auditory"]
    )
    lapse, total, sums = p["lapse"], 0.0, 0.0
    for chance, visual, auditory, same in branches(rule, posterior, *estimates):
        weight = mass * chance
        for column, percept in (("resp_visual", visual), ("resp_auditory", auditory)):
            if column in trial and circle:
                gap = np.angle(percept / np.exp(1j * np.radians(trial[column])), deg=True)
                weight = weight * ((1 - lapse) * norm.pdf(gap, 0, p["motor_sd"]) + lapse / 360)
            elif column in trial:
                density = norm.pdf(trial[column], percept, p["motor_sd"])
                weight = weight * ((1 - lapse) * density + lapse / np.ptp(span))
        if "same" in trial:
            weight = weight * ((1 - lapse) * (same if trial["same"] else 1 - same) + lapse / 2)
        if "side_auditory" in trial:
            agrees = norm.cdf(trial["side_auditory"] * auditory / p["motor_sd"])
            weight = weight * ((1 - lapse) * agrees + lapse / 2)
        total += weight.sum()
        sums += np.array([(weight * x).sum() for x in (posterior, *estimates, visual, auditory)])
    values = sums / total
    return np.array([values[0].real, *np.angle(values[1:], deg=True)]) if circle else values
