"""`cuefit compare` and `recover`: which model the data favour, and whether a design could tell."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from cuefit.cli.inputs import Ask, Design, Stim, read_design
from cuefit.cli.running import Figures, Out, Overwrite, Run, Seed, save_and_say, typed
from cuefit.cli.screen import say
from cuefit.errors import InputError
from cuefit.options.modelling import FreeModels, Models, Plugins, assignment, lists
from cuefit.options.reading import Reading


def compare(
    results: Annotated[list[Path], typer.Argument(help="Folders that `fit` or `sample` wrote.")],
    criterion: Annotated[
        str | None,
        typer.Option(metavar="loo|evidence|cv|bic|aic", help="If not given, the first that is at hand."),
    ] = None,
    family: Annotated[
        list[str] | None, typer.Option(metavar="NAME=MODEL,MODEL,...", help="Compare families of models too.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Save the tables and a figure.")] = None,
    overwrite: Overwrite = False,
    figures: Figures = True,
    plugin: Plugins = None,
) -> None:
    """Select among models, or families of them, for a group."""
    from cuefit.analyses.compare.run import compare
    from cuefit.analyses.load import load

    families = lists("--family", family, "NAME=MODEL,MODEL")
    comparison = compare(*map(load, results), criterion=criterion, families=families)
    if out:
        save_and_say(comparison, out, overwrite, figures)
    else:
        say(comparison)


def recover(
    *,
    design: Design = None,
    stim: Stim = None,
    fits: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Take the models, estimates and trials of a fit.")
    ] = None,
    model: Models = None,
    truth: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE|LO:HI", help="A true value, or its range.")
    ] = None,
    people: Annotated[int | None, typer.Option(metavar="N", help="From each model; 40 if not given.")] = None,
    repeats: Annotated[int, typer.Option(metavar="N", help="How many times each row is run.")] = 1,
    sizes: Annotated[str | None, typer.Option(metavar="N,N,...", help="Numbers of trials to try.")] = None,
    precision: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=WIDTH", help="Find the trials for an interval of ±WIDTH."),
    ] = None,
    correct: Annotated[
        float | None, typer.Option(metavar="RATE", help="Find the trials for this rate of correct choice.")
    ] = None,
    ask: Ask = None,
    criterion: Annotated[
        str | None, typer.Option(metavar="bic|aic|cv|evidence", help="What chooses the model.")
    ] = None,
    true_reports: Annotated[
        str | None,
        typer.Option(metavar="separate|joint", help="How to simulate, if not as the models score."),
    ] = None,
    out: Out = Path("recovery"),
    modelling: FreeModels,
    seed: Seed = None,
    run: Run,
    reading: Reading,
) -> None:
    """Simulate people and fit them, for a planned design or from existing fits."""
    from cuefit.analyses.fit.result import Fits
    from cuefit.analyses.load import load
    from cuefit.analyses.recover.result import Recovery
    from cuefit.analyses.recover.run import recover
    from cuefit.analyses.recover.study import Study

    if design and not fits and (design / Fits.FILE).exists():
        design, fits = None, design
    if fits:
        if not isinstance(source := load(fits), Fits):
            raise InputError(f'"{fits}" holds no results of `cuefit fit`.')
        if model or modelling != FreeModels(plugin=modelling.plugin):
            raise InputError("Saved fits bring their own models. Leave out the options that describe one.")
        trials = read_design(design, stim, modelling.plan, reading) if design or stim else None
    else:
        trials = read_design(design, stim, modelling.plan, reading)
        source = modelling.build(trials, model)
    truths = _assigned("--truth", truth, "NAME=VALUE or NAME=LO:HI", 2)
    widths = _assigned("--precision", precision, "NAME=WIDTH", 1)
    study = typed(Study, locals(), tasks=ask or (), effort=None if fits else modelling.plan.fit)
    study["truth"] = {name: (ends[0], ends[-1]) for name, ends in truths.items()}
    study["sizes"] = _numbers("--sizes", sizes, ",", 100, "100,200,400") if sizes else ()
    study["precision"] = {name: width for name, (width,) in widths.items()}
    run.and_save(partial(recover, source, trials, **study), Recovery, out)


def _assigned(option: str, texts: list[str] | None, form: str, most: int) -> dict[str, list[Any]]:
    pairs = (assignment(option, text, form) for text in texts or ())
    return {name: _numbers(option, given, ":", most, form) for name, given in pairs}


def _numbers(option: str, text: str, separator: str, most: int, form: str) -> list[Any]:
    try:
        return [float(part) for part in text.split(separator, most - 1)]
    except ValueError:
        raise InputError(f'{option} "{text}": write {option} {form}, with numbers.') from None
