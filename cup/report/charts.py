"""The report's charts, each as an SVG image in a data URL."""

import base64
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle

import matplotlib
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cup.evaluation.evaluate import MODEL

ACCENT, OTHER, INK, FAINT = "#0b6b5d", "#8b949c", "#24292e", "#e4e7ea"
PHASES = ACCENT, "#c26a00", "#3b6fc4", "#9a4fa3", OTHER
WIDTH, ROW = 9.6, 0.27  # inches
NEAR = 0.04  # of an axis


@dataclass
class Chart:
    description: str
    url: str = ""


def intervals(panels: dict[str, pl.DataFrame], description: str, columns: int, one_scale: bool = False) -> Chart:
    """A panel for each table of (model, value, interval), with the models in the same order in all."""
    models = list(dict.fromkeys(model for table in panels.values() for model in table["model"]))
    columns = min(columns, len(panels))
    rows = -(-len(panels) // columns)
    limit = 1.05 * max(high for table in panels.values() for _, high in table["interval"]) if one_scale else 0
    with _chart(description, rows * (ROW * len(models) + 0.75)) as (chart, figure):
        for place, (title, table) in enumerate(panels.items()):
            axes = figure.add_subplot(rows, columns, place + 1)
            for model, value, (low, high) in table.select("model", "value", "interval").rows():
                row, colour = models.index(model), ACCENT if model == MODEL else OTHER
                axes.hlines(row, low, high, colour, linewidth=2)
                axes.plot(value, row, "o", color=colour, clip_on=False)
            axes.set_yticks(range(len(models)), models if place % columns == 0 else [""] * len(models))
            axes.set(title=title, xlim=(0, limit or None), ylim=(len(models) - 0.5, -0.5))
            axes.xaxis.set_major_locator(MaxNLocator(4))
            axes.tick_params(axis="y", length=0)
    return chart


def learning_curves(curves: dict[str, pl.DataFrame], description: str) -> Chart:
    """A panel for each table of (phase, number, value), with a line for each phase."""
    phases = list(dict.fromkeys(phase for table in curves.values() for phase in table["phase"]))
    colours, lines = dict(zip(phases, cycle(PHASES))), {}
    with _chart(description, 2.6) as (chart, figure):
        for place, (title, table) in enumerate(curves.items()):
            axes = figure.add_subplot(1, len(curves), place + 1)
            for (phase,), points in table.group_by("phase", maintain_order=True):
                (lines[phase],) = axes.plot(points["number"], points["value"], "o-", color=colours[phase], markersize=3)
            axes.set(title=title, xlabel="epoch")
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        if len(lines) > 1:
            figure.legend(lines.values(), lines, loc="outside lower left", ncols=len(lines), frameon=False)
    return chart


def quality_against_cost(variants: pl.DataFrame, costs: dict[str, str], quality: str, description: str) -> Chart:
    """A panel for each cost column. Variants are numbered from 1, as in the table beside the chart."""
    with _chart(description, 3.4) as (chart, figure):
        for place, (column, label) in enumerate(costs.items()):
            axes = figure.add_subplot(1, len(costs), place + 1)
            _numbered_points(axes, variants.select(column, "value", "interval").rows())
            axes.set(xlabel=label, ylabel="" if place else quality, xlim=(0, 1.12 * max(*variants[column], 1)))
            axes.xaxis.set_major_locator(MaxNLocator(4))
            axes.xaxis.set_major_formatter("{x:,.10g}")
    return chart


def _numbered_points(axes: Axes, points: Sequence[tuple[float, float, list[float]]]) -> None:
    """Points that nearly coincide share one label."""
    for cost, value, (low, high) in points:
        axes.vlines(cost, low, high, OTHER, linewidth=1.2)
        axes.plot(cost, value, "o", color=ACCENT, clip_on=False)
    near_x, near_y = NEAR * axes.dataLim.xmax, NEAR * axes.dataLim.height
    labels: dict[tuple[float, float], list[str]] = {}
    for number, (cost, value, _) in enumerate(points, 1):
        close = ((x, y) for x, y in labels if abs(x - cost) <= near_x and abs(y - value) <= near_y)
        labels.setdefault(next(close, (cost, value)), []).append(str(number))
    for place, numbers in labels.items():
        axes.annotate(", ".join(numbers), place, xytext=(7, 2), textcoords="offset points").set_in_layout(False)


@contextmanager
def _chart(description: str, height: float) -> Iterator[tuple[Chart, Figure]]:
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rc("font", size=9)
        matplotlib.rc("axes", titlesize=9.5, titlelocation="left", edgecolor=OTHER, labelcolor=INK, grid=True)
        matplotlib.rc("axes.spines", top=False, right=False)
        matplotlib.rc("grid", color=FAINT)
        matplotlib.rc("text", color=INK, parse_math=False)
        matplotlib.rc("svg", hashsalt="cup")
        chart, figure, image = Chart(description), Figure((WIDTH, height), layout="constrained"), io.BytesIO()
        yield chart, figure
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    chart.url = "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
