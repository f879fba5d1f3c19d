"""`view`: a panel by its name, at a checked setting. The page, Python and the command all call it."""

from collections.abc import Collection, Mapping, Sequence
from math import isfinite, nan
from typing import Any

from cuefit.errors import InputError, unknown
from cuefit.explorer.panels import PANELS
from cuefit.explorer.panels.panel import View, completed
from cuefit.model import Model, as_model


def view(
    panel: str = "continuous",
    model: Model | str | None = None,
    stimuli: Mapping[str, Any] | None = None,
    *,
    show: Collection[str] | None = None,
    axes: Mapping[str, Sequence[Any]] | None = None,
) -> View:
    """Give what a panel of the explorer shows. Whatever is left out is as when the panel opens.

    Parameters
    ----------
    panel : str
        The name of the panel.
    model : Model or str, optional
        A model whose parameters are numbers, or its name.
    stimuli : mapping, optional
        By the names on the sliders. None or NaN is an absent cue.
    show : collection of str, optional
        The optional parts to draw, such as "encoding" and "mean".
    axes : mapping, optional
        For each dimension ("" if there is only one), the two ends of its axis, or all its levels.

    Returns
    -------
    View
        Its `table` has the numbers, and `figure()` draws them.

    Examples
    --------
    >>> cf.view("continuous", "causal-matching").figure().savefig("continuous.png")
    """
    if panel not in PANELS:
        raise unknown("panel", panel, PANELS)
    chosen = PANELS[panel]
    for name in set(show or ()) - chosen.toggles.keys():
        raise unknown("part to show", name, chosen.toggles)
    try:
        given = {name: nan if x is None else float(x) for name, x in (stimuli or {}).items()}
        ends = {name: tuple(map(float, axis)) for name, axis in (axes or {}).items()}
    except (AttributeError, TypeError, ValueError):
        raise InputError('Give numbers by name, as in {"visual": -5} or axes={"": (-40, 40)}.') from None
    for axis in ends.values():
        if len(axis) < 2 or not all(map(isfinite, axis)) or list(axis) != sorted(set(axis)):
            raise InputError("An axis needs two or more numbers, in rising order.")
    shown = tuple(name for name in chosen.toggles if name in (chosen.shown if show is None else show))
    model = as_model(model or chosen.model)
    ends = completed(chosen.axes, ends, "dimension", chosen.any_dimensions)
    return View(panel, chosen, model, chosen.completed(given), shown, ends).with_model(model)
