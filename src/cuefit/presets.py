"""Models of the body with every parameter fixed, in millimetres, milliseconds and degrees."""

from typing import Any

from cuefit.errors import unknown
from cuefit.model import Model
from cuefit.trials.names import tidy

RUBBER_HANDS: dict[str, tuple[str, dict[str, Any]]] = {
    # Samad (2016) calls the prior SDs only "large". These are large enough to give his figures.
    "published": (
        "causal-averaging",
        {"sigma_body_x": 15, "prior_sd_x": 1e35, "prior_sd_t": 1e35},
    ),
    "bodily": (
        "robust-coupling-averaging",
        {"sigma_body_x": 45, "coupling_sd_x": 80, "prior_sd_x": 300, "coupling_sd_t": 0, "prior_sd_t": 500},
    ),
}
SHARED = {"p_common": 0.5, "sigma_visual_x": 1, "sigma_visual_t": 20, "sigma_body_t": 20}
NEUTRAL = {"prior_mean_x": 0, "prior_mean_t": 0, "lapse": 0}  # stated, so that a fit frees none of them
POSTURE = {
    "sigma_visual_posture": 2,
    "sigma_body_posture": 10,
    "prior_mean_posture": 0,
    "prior_sd_posture": 60,
}
MIDLINE_GAIN = 1 - 31.5 / 320  # his participants felt a hand at 320 mm to be 31.5 mm nearer

SENSES = {
    **{"sigma_body_x": 40, "coupling_sd_x": 80, "prior_sd_x": 400, "reach_sd": 150, "sigma_form": 0.15},
    **{
        "sigma_body_skin": 20,
        "sigma_visual_skin": 8,
        "prior_sd_skin": 80,
        "sigma_delay": 40,
        "prior_sd_t": 500,
    },
}


def rubber_hand(
    preset: str = "published", *, posture: bool = False, strokes: str | None = None, midline: bool = False
) -> Model:
    """Give the rubber hand model of Samad (2016), chapter 2.

    Parameters
    ----------
    preset : {"published", "bodily"}
        The published values, or values at the scale of a body.
    posture : bool
        Add the hands' angles, `stim_visual_posture` and `stim_body_posture`, as a further dimension.
    strokes : str, optional
        A column with the number of strokes so far, over which the evidence from timing adds up.
    midline : bool
        Pull the felt hand toward the midline, which is at 0.

    Returns
    -------
    Model
        Every parameter is fixed.

    Examples
    --------
    >>> cf.illusion(cf.rubber_hand(), cf.hand_design(distance=[160, 300]))
    """
    if preset not in RUBBER_HANDS:
        raise unknown("preset", preset, RUBBER_HANDS)
    name, own = RUBBER_HANDS[preset]
    params = SHARED | NEUTRAL | own | (POSTURE if posture else {})
    if midline:
        params["gain_body_x"] = MIDLINE_GAIN
    if posture and "coupling_sd_x" in params:
        params["coupling_sd_posture"] = 0
    for timing in ("sigma_visual_t", "sigma_body_t") if strokes else ():
        params[timing] = f"{params[timing]} / sqrt({tidy(strokes)})"
    return Model(name, params, label="rubber-hand" if preset == "published" else f"rubber-hand-{preset}")


def body_model(name: str = "body-dual", **changes: Any) -> Model:
    """Give a body model with plausible values, which are cuefit's own.

    Parameters
    ----------
    name : str
        The model, such as "body-dual" or "body-single".
    **changes
        Parameters that replace or add to those values.

    Returns
    -------
    Model
        The model with those values.

    Examples
    --------
    >>> cf.body_model("body-dual", p_body=0.4)
    """
    single = name.startswith("body-single")
    priors = {"p_common": 0.6} if single else {"p_body": 0.6, "p_touch": 0.8, "p_touch_other": 0.3}
    return Model(name, priors | SENSES | changes)


PRESETS = tuple(map(rubber_hand, RUBBER_HANDS))
