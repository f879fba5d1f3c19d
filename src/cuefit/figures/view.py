"""A chart of the explorer as a Matplotlib figure, with the settings that gave it."""

from textwrap import wrap

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from cuefit.figures.chart import LINES, MARKS, SHAPES, Chart, Series
from cuefit.figures.style import plain, plain_legend


def draw_chart(chart: Chart, title: str, settings: str) -> Figure:
    figure = Figure((10, 4.9 if chart.plots[0].square else 5.4), layout="constrained")
    for at, plot in enumerate(chart.plots, 1):
        axes = figure.add_subplot(1, len(chart.plots), at, box_aspect=1 if plot.square else None)
        for series in plot.series:
            _draw(axes, series)
        axes.set(xlim=plot.x_range, ylim=plot.y_range, **({"xticks": plot.x_ticks} if plot.x_ticks else {}))
        plain(axes, plot.title, plot.x_label, plot.y_label, size=10)
        axes.spines[["top", "right"]].set_visible(False)
    readings = "; ".join(f"{name} = {value:.3g}" for name, value in chart.readings.items())
    lines = [title, *wrap(settings, 135), *wrap(readings, 135)]
    figure.suptitle("\n".join(lines), x=0.01, ha="left", fontsize=9, linespacing=1.4, parse_math=False)
    if handles := [_swatch(style, colour) for _, style, colour in chart.key]:
        names = [name for name, _, _ in chart.key]
        plain_legend(figure, handles, names, loc="outside lower center", ncols=8)
    return figure


def _draw(axes: Axes, series: Series) -> None:
    x, y = series.points
    if series.style in SHAPES:
        axes.fill(*series.outline, color=series.colour, alpha=SHAPES[series.style], linewidth=0)
    elif series.style == "text":
        axes.annotate(
            series.text, (x[0], y[0]), (8, 6), textcoords="offset points", color=series.colour, fontsize=9
        )
    elif series.style == "image":
        shades = LinearSegmentedColormap.from_list("", ["white", series.colour])
        axes.pcolormesh(x, y, series.values, cmap=shades, vmin=0, vmax=1, rasterized=True)  # type: ignore[arg-type]
    else:
        line = _line(series.style, series.colour)
        line.set_data(x, y)
        axes.add_line(line)


def _line(style: str, colour: str) -> Line2D:
    if style in LINES:
        return Line2D([], [], color=colour, linestyle=style, linewidth=2 if style == "solid" else 1.3)  # type: ignore[arg-type]
    return Line2D([], [], color=colour, linestyle="", marker=MARKS[style], ms=8, markeredgecolor="white")


def _swatch(style: str, colour: str) -> Artist:
    return Patch(color=colour, alpha=SHAPES[style], linewidth=0) if style in SHAPES else _line(style, colour)
