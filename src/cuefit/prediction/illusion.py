"""What a model of the body predicts, in the words of the rubber hand illusion."""

import pandas as pd

from cuefit.errors import InputError
from cuefit.model import Model
from cuefit.prediction.predict import predict
from cuefit.trials.read import Source


def illusion(model: Model, design: Source) -> pd.DataFrame:
    """Predict the rubber hand illusion.

    Parameters
    ----------
    model : Model
        A model whose parameters are all fixed.
    design : path, DataFrame or Trials
        The stimuli and conditions, with a row for each trial.

    Returns
    -------
    DataFrame
        The table of `predict`, with `ownership`, the `drift` of the felt hand and, for a body model,
        `referral`.

    Examples
    --------
    >>> cf.illusion(cf.rubber_hand(), cf.hand_design(asynchrony=[0, 500]))["ownership"]
    """
    table = predict(model, design)
    if "mean_body_x" not in table:
        raise InputError("The illusion needs the positions of both hands: stim_visual_x and stim_body_x.")
    table = table.assign(
        ownership=table["posterior_common"].where(table["stim_visual_x"].notna()),
        drift=table["mean_body_x"] - table["stim_body_x"],
    )
    return table.assign(referral=table["posterior_referral"]) if "posterior_referral" in table else table
