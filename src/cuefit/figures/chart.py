"""A figure as plain numbers, which Matplotlib and the explorer's page both draw."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cuefit.parameters import Span

LINES = ("solid", "dashed", "dotted")
MARKS = {"circle": "o", "square": "s", "diamond": "D", "triangle": "^"}
SHAPES = {"bars": 0.75, "band": 0.16, "area": 0.12}  # with their opacity
GREY = "#59636e"

Style: TypeAlias = Literal[
    "solid", "dashed", "dotted", "circle", "square", "diamond", "triangle",
    "bars", "band", "area", "text", "image",
]  # fmt: skip


@dataclass(frozen=True)
class Series:
    """`values` are an image's (y, x) pixels from 0 to 1, or how far a band reaches to each side of `y`."""

    name: str
    style: Style
    x: ArrayLike
    y: ArrayLike
    colour: str = GREY
    cue: str = ""  # whose colour it has
    values: ArrayLike | None = None
    text: str = ""
    bar: Span = (0, 0)  # where a bar begins and ends, measured from its x
    in_key: bool = True

    @property
    def points(self) -> tuple[np.ndarray, np.ndarray]:
        return np.atleast_1d(np.asarray(self.x, float)), np.atleast_1d(np.asarray(self.y, float))

    @property
    def outline(self) -> tuple[np.ndarray, np.ndarray]:
        """The corners of a filled shape."""
        x, y = self.points
        if self.style == "bars":
            return np.add.outer(x, np.repeat(self.bar, 2)).ravel(), np.outer(y, [0, 1, 1, 0]).ravel()
        if self.style == "band":
            reach = np.asarray(self.values, float)
            return np.concatenate([x, x[::-1]]), np.concatenate([y + reach, (y - reach)[::-1]])
        return x, y


@dataclass(frozen=True)
class Plot:
    title: str
    x_label: str
    y_label: str
    x_range: Span
    y_range: Span
    series: Sequence[Series]
    square: bool = False
    x_ticks: tuple[float, ...] = ()


@dataclass(frozen=True)
class Chart:
    plots: Sequence[Plot]
    readings: Mapping[str, float] = field(default_factory=dict)  # single numbers, by what they are

    @property
    def key(self) -> list[tuple[str, Style, str]]:
        """Each (label, style, colour) of the legend: first the cues' colours, then the styles."""
        listed = [series for plot in self.plots for series in plot.series if series.in_key]
        cues: list[tuple[str, Style, str]] = [(each.cue, "bars", each.colour) for each in listed if each.cue]
        styles = [(each.name, each.style, GREY if each.cue else each.colour) for each in listed]
        return list(dict.fromkeys(cues + styles))

    @property
    def table(self) -> pd.DataFrame:
        """A row for each point, pixel and reading: `plot`, `cue`, `series`, `x`, `y` and `value`."""
        readings = pd.DataFrame({"series": list(self.readings), "value": list(self.readings.values())})
        table = pd.concat([*self._parts(), *([readings] if self.readings else [])], ignore_index=True)
        return table.fillna({"plot": "", "cue": ""})

    def _parts(self) -> Iterator[pd.DataFrame]:
        for plot in self.plots:
            for series in plot.series:
                x, y = map(
                    np.ravel, np.meshgrid(*series.points) if series.style == "image" else series.points
                )
                names = {"plot": plot.title, "cue": series.cue, "series": series.name}
                values = np.nan if series.values is None else np.ravel(series.values)
                if series.style not in ("text", "area"):  # these only dress up another series
                    yield pd.DataFrame(names | {"x": x, "y": y, "value": values})


def round_ceiling(value: float) -> float:
    """The next round number, so that an axis holds still through small changes."""
    unit = 10 ** np.floor(np.log10(max(value, 1e-100)))
    return float(unit * next((step for step in (1, 1.5, 2, 3, 4, 6, 8) if step * unit >= value), 10))


def round_span(values: np.ndarray) -> Span:
    """An axis around the values, with a margin beyond round numbers."""
    low, high = np.nanmin(values), np.nanmax(values)
    step = round_ceiling((high - low) / 8 or 1)
    return step * (np.floor(low / step) - 0.25), step * (np.ceil(high / step) + 0.25)
