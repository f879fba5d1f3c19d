"""The body models by Monte Carlo, from the equations of docs/body.md. It shares no code with cuefit."""

import numpy as np
from scipy.special import expit, logit
from scipy.stats import norm


def ratio(value, noise, narrow, wide):
    """How much likelier a measured gap is with a true SD of `narrow` than of `wide`, in logs."""
    return norm.logpdf(value, 0, np.hypot(noise, narrow)) - norm.logpdf(value, 0, np.hypot(noise, wide))


def observe(name, p, cells, draws):
    """Chances of (hand, touch) = (1, 1), (1, 0), (0, 1), (0, 0); and each one's felt hand and place."""
    felt = cells["stim_body_x"] + p["sigma_body_x"] * draws[0]
    place = cells["stim_body_skin"] + p["sigma_body_skin"] * draws[1]
    seen = cells["stim_visual_skin"] + p["sigma_visual_skin"] * draws[2]
    delay = cells["stim_visual_t"] - cells["stim_body_t"] + p["sigma_delay"] * draws[3]
    form = cells["stim_visual_form"] + p["sigma_form"] * draws[4]
    gap, variance = cells["stim_visual_x"] - felt, p["sigma_body_x"] ** 2
    skin = np.hypot(p["sigma_body_skin"], p["sigma_visual_skin"])

    body = ratio(gap, p["sigma_body_x"], p["coupling_sd_x"], p["prior_sd_x"])
    body += norm.logpdf(form, 1, p["sigma_form"]) - norm.logpdf(
        form, 0.5, np.sqrt(1 / 12 + p["sigma_form"] ** 2)
    )
    touch = ratio(seen - place, skin, 0, p["prior_sd_skin"]) + ratio(
        delay, p["sigma_delay"], 0, p["prior_sd_t"]
    )
    touch += ratio(cells["stim_visual_gap"], p["reach_sd"], 0, p["prior_sd_x"])
    own, other = (felt + gap * variance / (variance + p[sd] ** 2) for sd in ("coupling_sd_x", "prior_sd_x"))
    places = [
        place + (seen - place) * p["sigma_body_skin"] ** 2 / (skin**2 + sd**2)
        for sd in (0, p["prior_sd_skin"])
    ]
    hands = [own, own, other, other]
    if name == "body-single":
        one = expit(logit(p["p_common"]) + body + touch)
        return np.array([one, 0 * one, 0 * one, 1 - one]), np.array(hands), np.array(places * 2)

    aside, reach = cells["stim_visual_x"] - other, np.sqrt(variance + p["reach_sd"] ** 2)
    on_own = logit(p["p_touch"]) + touch + ratio(0, p["reach_sd"], 0, p["prior_sd_x"])
    on_other = logit(p["p_touch_other"]) + touch + ratio(aside, reach, 0, p["prior_sd_x"])
    if name == "body-dual-feedback":
        body += np.log((1 - p["p_touch"]) * (1 + np.exp(on_own)))
        body -= np.log((1 - p["p_touch_other"]) * (1 + np.exp(on_other)))
        hands[2] = other + aside * variance / reach**2
    mine = expit(logit(p["p_body"]) + body)
    chances = [
        a * expit(sign * odds) for a, odds in ((mine, on_own), (1 - mine, on_other)) for sign in (1, -1)
    ]
    return np.array(chances), np.array(hands), np.array(places * 2)
