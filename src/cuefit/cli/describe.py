"""`cuefit describe`: what was read, what looks wrong, and the measures that need no model."""

from pathlib import Path
from typing import Annotated

import typer

import cuefit as cf
from cuefit.cli.inputs import Data, read_data
from cuefit.cli.running import Overwrite
from cuefit.cli.screen import say, say_saved
from cuefit.options.modelling import ConfigFile, FixedModels, Plugins
from cuefit.options.reading import Reading

MARKER, FIGURE = "description.txt", "measures.png"


def describe(
    *,
    data: Data = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the tables and the figure here.")
    ] = None,
    overwrite: Overwrite = False,
    by: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Split the measures by a condition.")
    ] = None,
    aftereffect: Annotated[
        tuple[str, str, str] | None,
        typer.Option(
            metavar="COLUMN BEFORE AFTER", help="Measure the shift between two phases, as in: phase pre post."
        ),
    ] = None,
    keep_suspects: Annotated[
        bool, typer.Option("--keep-suspects", help="Count suspicious reports in the measures.")
    ] = False,
    config: ConfigFile = None,
    plugin: Plugins = None,
    reading: Reading,
) -> None:
    """Show what was read, suspicious rows, and measures such as cross-modal bias."""
    from cuefit import figures
    from cuefit.output import staged_folder, write_csv
    from cuefit.views.terminal import as_text

    # A config's models load JAX, which nothing else here needs.
    trials = read_data(data, FixedModels(config).plan if config else None, reading)
    description = cf.describe(
        trials.without_folders if out else trials,
        by=by or (),
        aftereffect=aftereffect,
        keep_suspects=keep_suspects,
    )
    text = as_text(description.blocks())
    if not out:
        return say(f"{text}\n\nAdd --out DIR for the whole tables and a figure.")
    with staged_folder(out, overwrite=overwrite, marker=MARKER) as folder:
        (folder / MARKER).write_text(text + "\n", encoding="utf-8")
        for name, table in description.tables.items():  # empty ones too, so that none is left from before
            write_csv(table, folder / f"{name}.csv")
        figures.save_figure(figures.draw_measures(description), folder / FIGURE)
    say(text)
    return say_saved(["the tables", FIGURE], out)
