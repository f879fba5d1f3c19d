"""What figures share: colours that colour-blind readers can tell apart, and a grid of panels."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any, TypeVar

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

# Okabe & Ito
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#777777", "#000000")
MISFIT = "#F0E442"  # marks where a model misses most
MARKERS = "os^Dv"
HEAD, FOOT = 0.6, 0.6  # inches
Part = TypeVar("Part")


def label(value: object) -> str:
    if not isinstance(value, float):
        return str(value)[:30]
    return f"{value + 0.0:.3g}" if abs(value) < 1000 else f"{value:.0f}"


def colours_of(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(names, cycle(COLOURS), strict=False))


class Grid:
    """Panels placed by their size in inches. An automatic layout is slow, as it measures every label."""

    def __init__(
        self,
        rows: int,
        columns: int,
        panel: tuple[float, float],
        gap: tuple[float, float],
        least_width: float,
        centred: bool = True,
        margin: float = 0,  # more room on the left, for long labels
        foot: float = 0,  # and below
    ) -> None:
        self.rows, self.panel, self.gap, self.foot = rows, panel, gap, FOOT + foot
        needed = margin + columns * (panel[0] + gap[0]) + 0.2
        self.indent = margin + max(least_width - needed, 0) / 2 * centred
        height = HEAD + rows * (panel[1] + gap[1]) + self.foot - min(gap[1] / 2, gap[0] * 0.6)
        self.figure = Figure((max(needed, least_width), height), dpi=130)

    def add(self, row: int, column: int, rows: int = 1) -> Axes:
        """A panel, which may reach up over several `rows`."""
        width, height = self.figure.get_size_inches()
        left = self.indent + self.gap[0] + column * (self.panel[0] + self.gap[0])
        bottom = self.foot + (self.rows - 1 - row) * (self.panel[1] + self.gap[1])
        tall = rows * (self.panel[1] + self.gap[1]) - self.gap[1]
        axes = self.figure.add_axes((left / width, bottom / height, self.panel[0] / width, tall / height))
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8)
        return axes

    def captioned(self, title: str, key: str, marked: bool = False) -> Figure:
        key += " Yellow: the worst misfit." if marked else ""
        width, height = self.figure.get_size_inches()
        self.figure.text(
            0.2 / width, 1 - 0.25 / height, title[:90], fontsize=11, weight="bold", parse_math=False
        )
        self.figure.text(0.2 / width, 1 - 0.45 / height, key, fontsize=8.5, color="#444444")
        return self.figure

    def legend(self, colours: Mapping[str, str], **style: Any) -> None:
        handles, names = [Line2D([], [], color=each, **style) for each in colours.values()], list(colours)
        plain_legend(self.figure, handles, names, loc="upper right", ncols=(len(names) + 1) // 2)


def plain_legend(
    owner: Figure | Axes, handles: Sequence[Artist], names: Sequence[str], size: float = 8.5, **options: Any
) -> None:
    """A "$" in a user's label is a dollar."""
    legend = owner.legend(handles, names, fontsize=size, title_fontsize=size, frameon=False, **options)
    for text in [*legend.get_texts(), legend.get_title()]:
        text.set_parse_math(False)


def panels(
    parts: Iterable[Part],
    most_columns: int | None,
    panel: tuple[float, float],
    gap: tuple[float, float],
    least_width: float = 7,
    **room: Any,
) -> tuple[Grid, list[tuple[Axes, Part]]]:
    """A panel for each part, row by row, by default in the three or four columns that leave fewest holes."""
    count = len(parts := list(parts))
    columns = min(count, most_columns or (3 if count in (5, 6, 9) else 4))
    grid = Grid(-(-count // columns), columns, panel, gap, least_width, **room)
    return grid, [(grid.add(*divmod(number, columns)), part) for number, part in enumerate(parts)]


def bias_axes(axes: Axes, disparities: Collection[float]) -> None:
    """Percentages against disparities, whose ticks are whole if they are, as with counts."""
    axes.axhline(0, color="0.8", lw=0.8, zorder=0)
    axes.yaxis.set_major_formatter(lambda share, _: f"{round(100 * share, 6) + 0:g}%".replace("-", "−"))
    axes.set_xlim(0, 1.08 * max(disparities))
    axes.locator_params(axis="x", integer=all(disparity % 1 == 0 for disparity in disparities))


def plain(axes: Axes, title: str = "", x: str = "", y: str = "", size: float = 9) -> None:
    """Labels, in which a user's dollar signs stay as they are."""
    axes.set_title(title, fontsize=size, parse_math=False)
    axes.set_xlabel(x, fontsize=size, parse_math=False)
    axes.set_ylabel(y, fontsize=size, parse_math=False)
