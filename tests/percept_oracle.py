"""Observers by percept, and their likelihoods in plain NumPy.

A report's density is a dense sum over one measurement, or over the roots at which the percept equals it.
"""

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import expit
from scipy.stats import norm

from cuefit.extend import DISTANCE, POSITIVE, Observer, Parameter

PULLS = {
    "gated": lambda xp, gap, w: gap * (jax.nn.sigmoid if xp is jnp else expit)(2 - xp.abs(gap) / w),
    "wavy": lambda xp, gap, w: 2 * w * xp.sin(gap / w),  # the percept falls where the measurement rises
    "window": lambda xp, gap, w: xp.where(xp.abs(gap) < 2 * w, 0.8 * gap, 0),
}
WARPS = {
    "cubic": lambda xp, x, w: x + x**3 / (5 * w) ** 2,
    "folded": lambda xp, x, w: x + 2 * w * xp.sin(x / w),
}


def curved(xp, visual, auditory, w):
    """It bends in both directions, and rises with the auditory measurement."""
    return auditory + 2 * w * xp.tanh((visual - auditory) / (3 * w)) * xp.exp(-(visual**2) / 200)


def observer(name):
    class Plugin(Observer):
        """A percept that is not linear."""

        parameters = (Parameter("width", DISTANCE if name in PULLS else POSITIVE, "its scale"),)

        def percept(self, p, x):
            if name in WARPS:
                return {
                    cue: WARPS[name](jnp, own, p.width) if cue == "auditory" else own
                    for cue, own in x.items()
                }
            if len(x) == 1:
                return x
            if name == "curved":
                return x | {"auditory": curved(jnp, x["visual"], x["auditory"], p.width)}
            return x | {"auditory": x["auditory"] + PULLS[name](jnp, x["visual"] - x["auditory"], p.width)}

    return Plugin()


def auditory_density(name, p, visual, auditory, reports):
    z = np.linspace(-8, 8, 40_001)
    masses, motor = norm.pdf(z) * (z[1] - z[0]), p.get("motor_sd", 0)
    if name == "curved":
        inner, outer = z[::10], z[::400]
        rows = curved(
            np,
            visual + p["sigma_visual"] * outer[:, None],
            auditory + p["sigma_auditory"] * inner,
            p["width"],
        )
        blurs = outer if motor else np.zeros(1)
        each = [
            np.interp(reports[:, None] + motor * blurs, row, norm.pdf(inner) / np.gradient(row, inner), 0, 0)
            for row in rows
        ]
        return np.average(np.average(each, 0, norm.pdf(outer)), 1, norm.pdf(blurs))
    if name in PULLS:  # given the gap, the auditory measurement is normal
        of_gap = np.hypot(p["sigma_visual"], p["sigma_auditory"])
        means = auditory - p["sigma_auditory"] ** 2 / of_gap * z
        means += PULLS[name](np, visual - auditory + of_gap * z, p["width"])
        sd = np.hypot(p["sigma_visual"] * p["sigma_auditory"] / of_gap, motor)
        return norm.pdf(reports[:, None], means, sd) @ masses
    percepts = WARPS[name](np, auditory + p["sigma_auditory"] * z, p["width"])
    if motor:
        return norm.pdf(reports[:, None], percepts, motor) @ masses
    which, place = np.nonzero(np.diff(percepts > reports[:, None], axis=1))
    roots = z[place] + (reports[which] - percepts[place]) / (np.diff(percepts) / np.diff(z))[place]
    rises = np.interp(roots, z, np.gradient(percepts, z))
    return np.bincount(which, norm.pdf(roots) / abs(rises), len(reports))


def loglik(name, p, table, span):
    total = 0.0
    for (visual, auditory), rows in table.groupby(["stim_visual", "stim_auditory"]):
        density = auditory_density(name, p, visual, auditory, rows["resp_auditory"].to_numpy())
        total += np.log((1 - p["lapse"]) * density + p["lapse"] / np.ptp(span)).sum()
    return total
