"""A chart on the page. Each kind of mark has one data source, so a redraw sends only numbers."""

from typing import Any

import numpy as np
from bokeh.models import ColumnDataSource, FixedTicker, LinearColorMapper, Range1d, Row
from bokeh.palettes import interp_palette
from bokeh.plotting import figure

from cuefit.figures.chart import LINES, MARKS, SHAPES, Chart, Plot

INK, RULE = "#3a4551", "#8b96a1"
DASHES = {"solid": "solid", "dashed": "9 5", "dotted": "2 4"}
TEXT = {
    "x_offset": 12,
    "text_baseline": "middle",
    "text_font": {"value": "system-ui"},
    "text_font_size": "15px",
    "text_font_style": "bold",
}
NARROW = {"height": "auto", "max-height": "100%", "align-self": "center"}
AXIS = {
    "axis_label_text_font": "system-ui",
    "axis_label_text_font_size": "15px",
    "axis_label_text_font_style": "normal",
    "axis_label_text_color": INK,
    "major_label_text_font": "system-ui",
    "major_label_text_font_size": "13px",
    "major_label_text_color": INK,
    "axis_line_color": RULE,
    "major_tick_line_color": RULE,
    "major_tick_in": 0,
    "minor_tick_line_color": None,
}


class Canvas:
    def __init__(self) -> None:
        self.root = Row(sizing_mode="stretch_both", spacing=10)
        self._frames: list[_Frame] = []

    def draw(self, chart: Chart) -> None:
        if [frame.furniture for frame in self._frames] != list(map(_furniture, chart.plots)):
            self._frames = [_Frame(plot, narrow=len(chart.plots) > 2) for plot in chart.plots]
            self.root.children = [frame.figure for frame in self._frames]
        for frame, plot in zip(self._frames, chart.plots, strict=True):
            frame.update(plot)


def _furniture(plot: Plot) -> tuple[Any, ...]:
    return plot.title, plot.x_label, plot.y_label, plot.x_ticks, plot.square


class _Frame:
    def __init__(self, plot: Plot, narrow: bool) -> None:
        self.furniture, self.ranges = _furniture(plot), (Range1d(*plot.x_range), Range1d(*plot.y_range))
        self.sources = {kind: ColumnDataSource(data, name=kind) for kind, data in _data(plot).items()}
        self.figure = drawn = figure(
            title=plot.title or None,
            x_axis_label=plot.x_label,
            y_axis_label=plot.y_label,
            x_range=self.ranges[0],
            y_range=self.ranges[1],
            tools=[],
            toolbar_location=None,
            outline_line_color=None,
            min_border_left=56 if narrow else 68,  # so that the frame stays put as its ticks change
            min_border_right=16,
            sizing_mode="stretch_both",
            styles={"aspect-ratio": "0.98" if plot.square else "0.72", **NARROW} if narrow else {},
        )
        for image in (series for series in plot.series if series.style == "image"):
            shades = LinearColorMapper(interp_palette(("#ffffff", image.colour), 256), low=0, high=255)
            drawn.image("image", "x", "y", "dw", "dh", color_mapper=shades, source=self.sources["images"])
        drawn.patches("x", "y", color="colour", alpha="alpha", line_width=0, source=self.sources["shapes"])
        drawn.multi_line(
            "x", "y", color="colour", line_dash="style", line_width="width", source=self.sources["lines"]
        )
        drawn.scatter(
            "x", "y", "size", marker="style", color="colour", line_color="white", source=self.sources["marks"]
        )
        drawn.text("x", "y", "text", text_color="colour", source=self.sources["texts"], **TEXT)
        drawn.grid.grid_line_color = "#eef1f4"
        for axis in drawn.axis:
            axis.update(**AXIS)
        if drawn.title:
            drawn.title.update(text_font="system-ui", text_font_size="15px", text_color=INK)
        drawn.xaxis.ticker.desired_num_ticks = 3 if narrow else 6
        if plot.x_ticks:
            drawn.xaxis.ticker = FixedTicker(ticks=plot.x_ticks)

    def update(self, plot: Plot) -> None:
        for axis, (start, end) in zip(self.ranges, (plot.x_range, plot.y_range), strict=True):
            axis.update(start=start, end=end)
        for kind, data in _data(plot).items():
            if len(data["x"]) or len(self.sources[kind].data["x"]):
                self.sources[kind].data = data


def _data(plot: Plot) -> dict[str, dict[str, list[Any]]]:
    columns = {
        "lines": ["x", "y", "colour", "style", "width", "name"],
        "shapes": ["x", "y", "colour", "alpha", "name"],
        "marks": ["x", "y", "colour", "style", "size", "name"],
        "texts": ["x", "y", "colour", "text"],
        "images": ["x", "y", "dw", "dh", "image"],
    }
    rows: dict[str, list[tuple[Any, ...]]] = {kind: [] for kind in columns}
    for series in plot.series:
        x, y = series.points
        style = series.style
        colour = series.colour
        name = f"{series.cue} {series.name}".strip()
        if style in LINES:
            rows["lines"].append((x, y, colour, DASHES[style], 3 if style == "solid" else 2, name))
        elif style in SHAPES:
            rows["shapes"].append((*series.outline, colour, SHAPES[style], name))
        elif style in MARKS:
            size = (18 if style in ("diamond", "triangle") else 14) if len(x) == 1 else 6
            rows["marks"] += [(*point, colour, style, size, name) for point in zip(x, y, strict=True)]
        elif style == "text":
            rows["texts"].append((x[0], y[0], colour, series.text))
        else:
            across, up, pixels = x[1] - x[0], y[1] - y[0], np.rint(255 * np.asarray(series.values))
            rows["images"].append(
                (x[0] - across / 2, y[0] - up / 2, across * len(x), up * len(y), pixels.astype(np.uint8))
            )
    return {
        kind: {name: [row[at] for row in rows[kind]] for at, name in enumerate(names)}
        for kind, names in columns.items()
    }
