"""The `cuefit` command. Each command imports the library when it runs, which keeps `--help` quick."""

import gc
import sys
import traceback
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

from cuefit.cli import classic, demo, describe, explore, fitting, models, reproduce, selection, simulate
from cuefit.cli.screen import complain
from cuefit.errors import InputError
from cuefit.options.groups import with_groups

app = typer.Typer(
    help="Simulate, fit and compare Bayesian models of multisensory perception.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _compiling(command: Callable[..., None]) -> Callable[..., None]:
    """The command, keeping its compiled code between runs. That loads JAX, which not every command needs."""

    @wraps(command)
    def run(**options: Any) -> None:
        from cuefit.engines.xla import keep_compilations

        keep_compilations()
        command(**options)

    return run


COMMANDS: list[Callable[..., None]] = [
    *(fitting.fit, fitting.sample, fitting.hierarchical, selection.compare, selection.recover),
    *(describe.describe, simulate.simulate, simulate.predict, classic.optimality, classic.changed),
    *(explore.explore, reproduce.reproduce, models.models, demo.demo),
]
for command in COMMANDS:
    computes = command not in (selection.compare, describe.describe, models.models)
    app.command()(with_groups(_compiling(command) if computes else command))


def main() -> None:
    # Loading JAX makes a great many lasting objects, which the collector would walk again and again.
    gc.set_threshold(100_000)
    try:
        app()
    except InputError as error:
        complain(f"cuefit: {error}")
        sys.exit(2)
    except Exception:
        complain(f"{traceback.format_exc()}cuefit: this is a fault in cuefit itself.")
        sys.exit(3)  # Python's own 1 would say that results were saved
    finally:
        gc.freeze()
