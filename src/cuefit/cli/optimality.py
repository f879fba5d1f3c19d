"""`cuefit optimality`: the classic test of optimal fusion."""

from pathlib import Path
from typing import Annotated

import typer

from cuefit.cli.inputs import Data, read_data
from cuefit.cli.running import Out, Overwrite
from cuefit.cli.screen import say, say_read, say_saved
from cuefit.options.modelling import ConfigFile, LogScale
from cuefit.options.reading import Reading

TABLE, FIGURE = "optimality.csv", "optimality.png"


def optimality(
    *,
    data: Data = None,
    by: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Test each level apart.")] = None,
    log_scale: LogScale = False,
    out: Out = Path("results"),
    overwrite: Overwrite = False,
    config: ConfigFile = None,
    reading: Reading,
) -> None:
    """Compare two-cue thresholds and weights with those that one-cue trials predict."""
    from cuefit.analyses.optimality import optimal_fusion
    from cuefit.config import Config, load_config
    from cuefit.engines.compiled import keep_compilations
    from cuefit.figures import save_figure
    from cuefit.output import check_folder, staged_folder, write_csv

    plan = load_config(config) if config else Config()
    trials = read_data(data, plan, reading)
    check_folder(out, overwrite=overwrite, marker=TABLE)
    keep_compilations()
    say_read(trials)
    test = optimal_fusion(trials, by=by or (), log_scale=log_scale or bool(plan.all_models.log_scale))
    with staged_folder(out, overwrite=overwrite, marker=TABLE) as folder:
        write_csv(test.table, folder / TABLE)
        save_figure(test.figure(), folder / FIGURE)
    say(test)
    say_saved([f"{TABLE}, with each participant's 95% intervals,", FIGURE], out)
