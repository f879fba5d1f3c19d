"""`cuefit reproduce`: published results, recomputed."""

from pathlib import Path
from typing import Annotated

import typer

from cuefit.cli.running import Overwrite
from cuefit.cli.screen import say

PAGE = "index.md"
HEAD = """# Gallery

`cuefit reproduce` recomputes these from the models, and writes this page. They are from Ernst & Di Luca
(2011), *Multisensory Perception: From Integration to Remapping*, and Samad (2016), *Own Body Perception as
Bayesian Causal Inference*. A value after ± is how near counts as reproduced.
"""


def reproduce(
    name: Annotated[str | None, typer.Argument(help="One result, such as rubber-hand; else all.")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the gallery goes.")] = Path("gallery"),
    overwrite: Overwrite = False,
) -> None:
    """Recompute published results, as figures and as tables of published beside obtained values."""
    from cuefit import gallery
    from cuefit.figures import save_figure
    from cuefit.output import staged_folder, write_csv

    sections, page = [HEAD], f"{name}.md" if name in gallery.ENTRIES else PAGE
    with staged_folder(out, overwrite=overwrite, marker=page) as folder:
        for each in [name] if name else gallery.ENTRIES:
            entry = gallery.reproduce(each)
            say(f"[{each}] {entry}\n")
            save_figure(entry.figure, folder / f"{each}.png")
            write_csv(entry.table, folder / f"{each}.csv")
            sections.append(entry.markdown(f"{each}.png"))
        (folder / page).write_text("\n".join(sections), encoding="utf-8")
    say(f"Saved {page}, with each figure and table, in {out}.")
