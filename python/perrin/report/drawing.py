"""The look that all figures share."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from .._stored import Json
from .page import Plot

Array = NDArray[np.float64]

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c6d31", "#7f7f7f")
INK, GREY = "#1f2933", "#8792a0"
LONGEST_NAME = 24
MOST_LABELS_INSIDE = 4

STYLE = {
    "figure.figsize": (5.4, 3.8),
    "figure.constrained_layout.use": True,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 10.5,
    "text.color": INK,
    "text.parse_math": False,  # a name may have dollar signs
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 5),
    "grid.color": "#edf0f3",
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "lines.markersize": 4.5,
    "legend.fontsize": 9.5,
    "legend.edgecolor": "#c5ccd4",
    "savefig.dpi": 170,
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "svg.hashsalt": "perrin",  # the same data give the same bytes
}


@contextmanager
def house_style() -> Iterator[None]:
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def short(name: str) -> str:
    """A user's name, as a label. Matplotlib would hide one that starts with an underscore."""
    name = " ".join(name.split())
    cut = name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"
    return "\N{WORD JOINER}" + cut if cut.startswith("_") else cut


def floats(values: Sequence[float | None]) -> Array:
    """JSON's null becomes NaN, which is not drawn."""
    return np.array(values, dtype=float)


def new_axes(x_label: str = "", y_label: str = "") -> Axes:
    axes = Figure().add_subplot(xlabel=x_label, ylabel=y_label)
    axes.locator_params(axis="x", nbins=6)  # more would let long numbers touch
    return axes


def make_x_logarithmic(axes: Axes) -> None:
    """Call once the data are drawn. Matplotlib's own labels would need its mathematical text."""
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 50 * low else (1,)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(ticker.NullFormatter())


def draw_with_band(
    axes: Axes, x: Array, curve: Json, divisor: Array | float = 1, **line: Any
) -> None:
    """A curve's `value`, in a band of one `error` to each side."""
    value, error = floats(curve["value"]) / divisor, floats(curve["error"]) / divisor
    (drawn,) = axes.plot(x, value, **line)
    axes.fill_between(x, value - error, value + error, color=drawn.get_color(), alpha=0.2, lw=0)


def finish(axes: Axes, name: str, title: str, caption: str = "", /, **legend: Any) -> Plot:
    figure = axes.get_figure(root=True)
    assert figure is not None
    entries = len(axes.get_legend_handles_labels()[0])
    if entries > MOST_LABELS_INSIDE or (entries and legend):
        figure.legend(**{"loc": "outside lower center", "ncols": 2, "frameon": False} | legend)
    elif entries:
        axes.legend()
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    svg = text.getvalue()
    not_xml = "[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]"
    return Plot(name, title, caption, re.sub(not_xml, "\ufffd", svg[svg.index("<svg") :]))
