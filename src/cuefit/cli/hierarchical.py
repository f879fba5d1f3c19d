"""`cuefit hierarchical`: one model, all the participants together."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from cuefit.cli.inputs import Data, read_data
from cuefit.cli.running import Out, Run
from cuefit.cli.screen import say_read
from cuefit.options.modelling import FreeModels, OneModel
from cuefit.options.reading import Reading


def hierarchical(
    *,
    data: Data = None,
    model: OneModel = None,
    groups: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Puts each participant in a group, to contrast them.")
    ] = None,
    out: Out = Path("hierarchy"),
    modelling: FreeModels,
    run: Run,
    reading: Reading,
) -> None:
    """Estimate the group's means and spreads, shrunken individual values, and contrasts."""
    from cuefit.analyses.hierarchical.result import Hierarchy
    from cuefit.analyses.hierarchical.run import hierarchical

    trials = read_data(data, modelling.plan, reading)
    chosen, effort = (
        modelling.one(trials, model),
        modelling.plan.fit.model_dump(include={"starts", "tolerance"}),
    )
    say_read(trials)
    run.and_save(partial(hierarchical, chosen, trials, groups=groups, **effort), Hierarchy, out)
