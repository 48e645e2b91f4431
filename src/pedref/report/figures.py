"""From a chart to a picture. Each is drawn once: the page shows the very file that an author gets."""

import io
import re
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import matplotlib as mpl
from matplotlib.figure import Figure

from pedref.files.table import unit_of
from pedref.plots.style import use_style
from pedref.report.content import Chart

_WIDTHS = {1: 5.8, 2: 8.0}  # inches, by the number of panels side by side
_LETTERS_PER_INCH, _MOST_LINES = 10, 3
# Text stays text that a journal can edit, and the same chart gives the same file.
_SETTINGS = {
    "svg.fonttype": "none",
    "svg.hashsalt": "pedref",
    "font.sans-serif": ["DejaVu Sans", "Arial", "Helvetica"],
}


class Drawing(NamedTuple):
    """A numbered figure. Its size is in inches; with `halves`, it can be cut down the middle."""

    number: int
    name: str
    caption: str
    svg: bytes
    width: float
    height: float
    halves: bool


@contextmanager
def _styled() -> Iterator[None]:
    with mpl.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the reader's own fonts will have them
        use_style()
        mpl.style.use(_SETTINGS)
        yield


def as_figure(chart: Chart) -> Figure:
    with _styled():
        figure = Figure(figsize=(_WIDTHS[2], chart.height))
        chart.draw(figure)
        columns = _columns(figure)
        figure.set_figwidth(_WIDTHS[min(columns, 2)])
        for ax in figure.axes:
            ax.tick_params(axis="y", labelleft=True)  # a phone shows each panel on its own
            ax.set_xlabel(_fitted(ax.get_xlabel(), figure.get_figwidth() / columns))
            ax.set_ylabel(_fitted(ax.get_ylabel(), ax.get_position().height * chart.height * 1.2))
    return figure


def as_png(chart: Chart) -> bytes:
    return _saved(as_figure(chart), format="png", dpi=110)


def as_drawing(number: int, chart: Chart) -> Drawing:
    figure = as_figure(chart)
    svg = _saved(figure, format="svg", metadata={"Date": None, "Creator": None})
    svg = re.sub(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]", b"", svg)  # XML has no place for these
    width, height = figure.get_size_inches().tolist()
    return Drawing(number, chart.file(number), chart.caption, svg, width, height, _columns(figure) == 2)


def _saved(figure: Figure, **options: object) -> bytes:
    image = io.BytesIO()
    with _styled():
        # Laid out here, or saving would draw everything twice.
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        with mpl.rc_context({"figure.constrained_layout.use": False}):
            figure.set_layout_engine(None)
        figure.savefig(image, **options)  # type: ignore[arg-type]
    return image.getvalue()


def _columns(figure: Figure) -> int:
    grid = figure.axes[0].get_gridspec() if figure.axes else None
    return grid.ncols if grid else 1


def _fitted(label: str, inches: float) -> str:
    """A label in lines that fit. A name too long even for that is left to the title and the caption."""
    lines = textwrap.wrap(label, max(int(inches * _LETTERS_PER_INCH), 16))
    if len(lines) <= _MOST_LINES:
        return "\n".join(lines)
    unit = unit_of(label)
    return "Value" + f" ({unit})" * (0 < len(unit) < 20)
