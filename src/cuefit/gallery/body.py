"""Samad (2016) on body ownership: figures 2.2 to 2.4, and the predictions of section 5.5."""

import numpy as np
import pandas as pd

from cuefit.figures.style import COLOURS
from cuefit.gallery.entry import Entry, holds, name_axes, near, panels
from cuefit.model import Model
from cuefit.prediction.illusion import illusion
from cuefit.presets import body_model, rubber_hand
from cuefit.trials.designs import hand_design

STROKING = {"synchronous": 0, "500 ms apart": 500, "none": np.nan}
TOUCH = {"stim_visual_skin": 0, "stim_body_skin": 0, "stim_visual_form": 1}
SITUATIONS = {
    "usual": hand_design(**TOUCH),
    "no touch": hand_design(asynchrony=np.nan, **TOUCH),
    "not a hand": hand_design(**TOUCH | {"stim_visual_form": 0}),
    "out of step": hand_design(asynchrony=500, **TOUCH),
    "third arm": hand_design(stim_real_x=320, **TOUCH),
}


def hand() -> Entry:
    published, bodily = rubber_hand(), rubber_hand("bodily")
    small = published.replace(params={**published.params, "prior_sd_x": 300, "prior_sd_t": 500})
    felt = illusion(published, hand_design(160, list(STROKING.values()))).set_axis(list(STROKING))
    figure, (places, bars, reach) = panels(1, 3, (3.5, 3))
    rows = np.arange(len(felt))
    places.plot(
        np.tile([160, 320], 3), rows.repeat(2), "|", color="#777777", ms=22, label="rubber and real hand"
    )
    places.errorbar(
        felt["mean_body_x"], rows, xerr=felt["sd_body_x"], fmt="o", color=COLOURS[1], label="felt hand, ± SD"
    )
    places.set(yticks=rows, yticklabels=list(STROKING), ylim=(2.4, -1.3))
    name_axes(places, "Where the hand is felt (2.2, 2.4)", "distance from the midline (mm)")
    bars.bar(list(STROKING), felt["ownership"], color=COLOURS[0])
    name_axes(bars, "Ownership (2.2, 2.4)", "stroking", "P(one cause)")
    distances = np.arange(160, 361, 5)
    models = {"published": published, "published, with bodily priors": small, "bodily preset": bodily}
    curves = {name: illusion(model, hand_design(distances))["ownership"] for name, model in models.items()}
    for (name, curve), colour in zip(curves.items(), COLOURS, strict=False):
        reach.plot(distances, curve, color=colour, label=name)
    reach.set_ylim(-0.03, 1.35)
    name_axes(reach, "Ownership by distance (2.3)", "distance between the hands (mm)", "P(one cause)")

    in_step, late, unstroked = felt["ownership"]
    by_distance = curves["published"].set_axis(distances)
    halfway, small_priors = (
        np.interp(-0.5, -by_distance, distances),
        curves["published, with bodily priors"][0],
    )
    claims = [
        holds("ownership, synchronous stroking", "illusion", in_step, in_step > 0.9),
        holds("ownership, 500 ms apart", "none", late, late < 0.1),
        holds("ownership, no stroking", "illusion", unstroked, unstroked > 0.9),
        near("distance of the fall through ½ (mm; Lloyd 2007)", 275, halfway, 15),
        holds("ownership at 30 cm", "gone", by_distance[300], by_distance[300] < 0.05),
        holds(
            "ownership with priors the size of a body",
            "illusion, for any large prior",
            small_priors,
            small_priors > 0.5,
        ),
    ]
    basis = (
        "The published figures are simulations, and these use their parameters. The dissertation calls its"
        " prior SDs only large. Its results need them to be astronomically so (10³⁵ here), and are not"
        " reproduced with SDs of 300 mm and 500 ms. The bodily preset, whose parameters are ours, gives the"
        " illusion there."
    )
    return Entry("The rubber hand (Samad, figures 2.2 to 2.4)", basis, claims, figure)


def read_outs(model: Model) -> pd.DataFrame:
    """Ownership, referral, and the drift toward the object in mm, in each of `SITUATIONS`."""
    felt = illusion(model, pd.concat(SITUATIONS.values(), ignore_index=True)).set_axis(list(SITUATIONS))
    return felt.assign(drift=-felt["drift"])[["ownership", "referral", "drift"]]


def dissociations() -> Entry:
    models = {name: body_model(name) for name in ("body-dual", "body-single")}
    by_model = {name: read_outs(model) for name, model in models.items()}
    figure, axes = panels(2, 2, (4.4, 2.7))
    for each, measure in zip(axes, ["ownership", "referral", "drift"], strict=False):
        for offset, colour, (name, table) in zip([-0.2, 0.2], COLOURS, by_model.items(), strict=False):
            each.bar(
                np.arange(len(table)) + offset,
                table[measure],
                0.38,
                color=colour,
                label=name if each is axes[2] else "",
            )
        each.set_xticks(range(len(SITUATIONS)), list(SITUATIONS))
        name_axes(
            each, measure.capitalize(), y="mm toward the object" if measure == "drift" else "probability"
        )
    axes[2].margins(y=0.3)

    forms, gaps = np.linspace(0, 1, 21), [0, 200, 400]
    design = hand_design(**TOUCH | {"stim_visual_form": forms, "stim_visual_gap": gaps})  # type: ignore[arg-type]
    floating = illusion(models["body-dual"], design)
    for gap, colour in zip(gaps, COLOURS[2:], strict=False):
        part = floating[floating["stim_visual_gap"] == gap]
        axes[3].plot(part["ownership"], part["referral"], color=colour, label=f"brush {gap} mm away")
    name_axes(axes[3], "Magnetic touch, in body-dual", "ownership, as the form varies", "referral")

    dual, single = by_model.values()
    usual, alone, other, late, third = (row for _, row in dual.iterrows())
    magnetic, touched = part["referral"].to_numpy(), single.drop("no touch")
    widest = abs(touched["ownership"] - touched["referral"]).max()
    claims = [
        holds(
            "not a hand: ownership, referral, drift",
            "referral alone",
            other,
            other["referral"] > 0.5 and other["ownership"] < 0.1 and other["drift"] < 0.2 * usual["drift"],
        ),
        holds(
            "out of step: the same",
            "drift alone",
            late,
            late["ownership"] < 0.1 and late["drift"] > 0.5 * usual["drift"],
        ),
        holds(
            "third arm: the same",
            "referral, with weaker ownership",
            third,
            third["referral"] > 0.5 and 0.1 < third["ownership"] < usual["ownership"] - 0.2,
        ),
        holds("no touch: ownership", "illusion", alone["ownership"], alone["ownership"] > 0.5),
        holds(
            "referral across 400 mm, from no ownership to most",
            "rises with ownership",
            magnetic[[0, -1]],
            magnetic[-1] > max(0.5, magnetic[0] + 0.1),
        ),
        holds("body-single: widest gap between ownership and referral", "none", widest, widest < 1e-9),
    ]
    basis = (
        "The dissertation predicts these in words. This is a simulation, with our equations and parameters."
    )
    return Entry("The predictions of the body hypothesis (Samad, section 5.5)", basis, claims, figure)
