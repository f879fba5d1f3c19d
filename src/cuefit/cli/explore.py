"""`cuefit explore`: models on sliders, in the browser."""

from pathlib import Path
from typing import Annotated

import typer

import cuefit as cf
from cuefit.cli.running import Overwrite
from cuefit.cli.screen import say
from cuefit.options.modelling import Fix, LogScale, Plugins, overrides


def explore(
    panel: Annotated[
        str, typer.Option(metavar="NAME", help='The panel to open, such as "discrete" or "fit".')
    ] = "continuous",
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The model to begin with.")] = None,
    stim: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A stimulus; with no value, it is absent.")
    ] = None,
    fix: Fix = None,
    show: Annotated[
        str | None, typer.Option(metavar="PART,...", help="What to draw: response,mean,...")
    ] = None,
    axis: Annotated[
        list[str] | None,
        typer.Option(metavar="[DIMENSION=]A,B,...", help="The ends of an axis, or its levels."),
    ] = None,
    log_scale: LogScale = False,
    plugin: Plugins = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the view as .png, .svg or .csv, and serve nothing."),
    ] = None,
    overwrite: Overwrite = False,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="By default, any free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in the browser.")] = True,
) -> None:
    """Move sliders on the models, or fit files, in the browser."""
    from cuefit.explorer.panels import PANELS
    from cuefit.output import staged_file

    first = None
    if panel != "fit" or out:
        name = model or PANELS.get(panel, PANELS["continuous"]).model
        first = cf.view(
            panel,
            cf.Model(name, overrides(fix).params, log_scale=log_scale),
            {name: value or None for name, _, value in (text.partition("=") for text in stim or ())},
            show=None if show is None else list(filter(None, show.split(","))),
            axes={name: ends.split(",") for name, _, ends in (text.rpartition("=") for text in axis or ())},
        )
    if first and out:
        with staged_file(out, overwrite) as draft:
            draft.write_bytes(first.exported(out.suffix.lower().removeprefix(".")))
        return say(f"Wrote {out}.")
    from cuefit.explorer.app import Explorer
    from cuefit.explorer.server import serve

    plugins = [file.resolve() for file in plugin or ()]
    return serve(lambda document: Explorer(document, first, plugins), port, browser)
