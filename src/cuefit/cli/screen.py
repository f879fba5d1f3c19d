"""What commands print."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from cuefit.wording import for_terminal, listed

if TYPE_CHECKING:
    from cuefit.table.trials import Trials


def say(text: object, end: str = "\n") -> None:
    """Print. If nobody reads on, as with `| head`, the command still ends its work and saves it."""
    try:
        print(for_terminal(str(text)), end=end, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def complain(text: str) -> None:
    print(for_terminal(text, sys.stderr), file=sys.stderr, flush=True)


def say_read(trials: "Trials") -> None:
    from cuefit.trials.summary import summarise

    say(summarise(trials), end="\n\n")


def say_saved(files: Iterable[str], out: Path) -> None:
    say(f"\nSaved {listed(files)} in {out}.")
