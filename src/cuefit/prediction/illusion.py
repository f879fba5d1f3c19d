"""What a model of the body predicts, in the words of the rubber hand illusion."""

import pandas as pd

from cuefit.errors import InputError
from cuefit.model import Model
from cuefit.prediction.predict import predict
from cuefit.trials.read import Source


def illusion(model: Model, design: Source) -> pd.DataFrame:
    """`predict`, with `ownership`, the `drift` of the felt hand and, for a body model, `referral`."""
    found = predict(model, design)
    if "mean_body_x" not in found:
        raise InputError("The illusion needs the positions of both hands: stim_visual_x and stim_body_x.")
    found = found.assign(
        ownership=found["posterior_common"].where(found["stim_visual_x"].notna()),
        drift=found["mean_body_x"] - found["stim_body_x"],
    )
    return found.assign(referral=found["posterior_referral"]) if "posterior_referral" in found else found
