"""One published result beside what the models give."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from cuefit.figures.style import plain
from cuefit.views.blocks import Block, Notes, Table
from cuefit.views.described import Described
from cuefit.wording import shown


class Claim(NamedTuple):
    quantity: str
    published: str
    obtained: str
    reproduced: bool


def near(quantity: str, published: float, obtained: float, tolerance: float) -> Claim:
    stated = f"{shown(published)} (± {tolerance:g})" if tolerance > 1e-6 else shown(published)
    return Claim(quantity, stated, shown(obtained), bool(abs(obtained - published) <= tolerance))


def holds(quantity: str, published: str, values: ArrayLike, test: object) -> Claim:
    """Record whether a claim that was made in words holds."""
    return Claim(
        quantity, published, ", ".join(shown(round(value, 4)) for value in np.ravel(values)), bool(test)
    )


@dataclass(frozen=True, eq=False, repr=False)
class Entry(Described):
    title: str
    basis: str  # what was published, and where the parameters come from
    claims: Sequence[Claim]
    figure: Figure

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.claims)

    def rows(self) -> list[list[str]]:
        return [
            list(Claim._fields),
            *([*claim[:3], "yes" if claim.reproduced else "NO"] for claim in self.claims),
        ]

    def markdown(self, picture: str) -> str:
        header, *rows = (f"| {' | '.join(row)} |" for row in self.rows())
        table = "\n".join([header, "|---|---|---|---|", *rows])
        return f"## {self.title}\n\n{fill(self.basis, 110)}\n\n![{self.title}]({picture})\n\n{table}\n"

    def blocks(self) -> list[Block]:
        header, *rows = self.rows()
        return [Notes([self.basis], self.title), Table("", pd.DataFrame(rows, columns=header))]


def panels(rows: int, columns: int, size: tuple[float, float] = (3.2, 2.6)) -> tuple[Figure, list[Axes]]:
    figure = Figure((columns * size[0], rows * size[1]), dpi=100, layout="constrained")
    axes = [figure.add_subplot(rows, columns, number + 1) for number in range(rows * columns)]
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
        each.tick_params(labelsize=8)
    return figure, axes


def name_axes(axes: Axes, title: str, x: str = "", y: str = "") -> None:
    plain(axes, title, x, y)
    handles, labels = axes.get_legend_handles_labels()
    if once := dict(zip(labels, handles, strict=True)):
        axes.legend(once.values(), once, fontsize=7.5, frameon=False)


def diagonal(axes: Axes) -> None:
    axes.axline((0, 0), slope=1, color="#999999", lw=0.6, ls=":")
