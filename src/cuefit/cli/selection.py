"""`cuefit compare` and `recover`: which model the data favour, and whether a design could tell."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import cuefit as cf
from cuefit.cli.inputs import Ask, Design, Stim, read_design
from cuefit.cli.running import SEED, Figures, Out, Overwrite, Run, save_and_say
from cuefit.cli.screen import say
from cuefit.errors import InputError
from cuefit.options.groups import Flag, Flags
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

    families = lists("--family", family, "NAME=MODEL,MODEL")
    comparison = cf.compare(*map(cf.load, results), criterion=criterion, families=families)
    if out:
        save_and_say(comparison, out, overwrite, figures)
    else:
        say(comparison)


def _numbers(option: str, form: str, text: str, separator: str = ",", most: int = 100) -> list[float]:
    try:
        return [float(part) for part in text.split(separator, most - 1)]
    except ValueError:
        raise InputError(f'{option} "{text}": write {option} {form}, with numbers.') from None


def _assigned(option: str, form: str, most: int, texts: list[str]) -> dict[str, float | list[float]]:
    """Each NAME=NUMBER or, if `most` allows two numbers, NAME=LO:HI."""
    pairs = (assignment(option, text, form) for text in texts)
    ends = {name: _numbers(option, form, given, ":", most) for name, given in pairs}
    return {name: numbers if numbers[1:] else numbers[0] for name, numbers in ends.items()}


_truths = partial(_assigned, "--truth", "NAME=VALUE or NAME=LO:HI", 2)
_widths = partial(_assigned, "--precision", "NAME=WIDTH", 1)
_sizes = partial(_numbers, "--sizes", "100,200,400")


class Study(Flags):
    TABLE = (
        Flag("--truth", "NAME=VALUE|LO:HI", "A true value, or its range.", list[str], _truths),
        Flag("--people", "N", "From each model; 40 if not given.", int),
        Flag("--repeats", "N", "How many times each row is run; once if not given.", int),
        Flag("--sizes", "N,N,...", "Numbers of trials to try.", str, _sizes),
        Flag("--precision", "NAME=WIDTH", "Find the trials for an interval of ±WIDTH.", list[str], _widths),
        Flag("--correct", "RATE", "Find the trials for this rate of correct choice.", float),
        Flag("--criterion", "bic|aic|cv|evidence", "What chooses the model."),
        Flag("--true-reports", "separate|joint", "How to simulate, if not as the models score."),
        SEED,
    )


def recover(
    *,
    design: Design = None,
    stim: Stim = None,
    fits: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Take the models, estimates and trials of a fit.")
    ] = None,
    model: Models = None,
    study: Study,
    ask: Ask = None,
    out: Out = Path("recovery"),
    modelling: FreeModels,
    run: Run,
    reading: Reading,
) -> None:
    """Simulate people and fit them, for a planned design or from existing fits."""
    from cuefit.analyses.recover.result import Recovery

    if design and not fits and (design / cf.Fits.FILE).exists():
        design, fits = None, design
    if fits:
        if not isinstance(source := cf.load(fits), cf.Fits):
            raise InputError(f'"{fits}" holds no results of `cuefit fit`.')
        if model or modelling != FreeModels(plugin=modelling.plugin):
            raise InputError("Saved fits bring their own models. Leave out the options that describe one.")
        trials = read_design(design, stim, modelling.plan, reading) if design or stim else None
    else:
        trials = read_design(design, stim, modelling.plan, reading)
        source = modelling.build(trials, model)
    effort = None if fits else modelling.plan.fit
    run.and_save(partial(cf.recover, source, trials, tasks=ask or (), effort=effort, **study), Recovery, out)
