"""What every Matplotlib figure shares: colours that all readers can tell apart, and saving as PNG or SVG."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from math import ceil
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's palette, without its yellow, which is faint on white. A marker and a dash go with each colour.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000")
_MARKERS = ("o", "s", "^", "D", "v", "P")
_DASHES = ("-", "--", "-.", ":")
_WIDTH_IN = 10
_DPI = 130
_STYLE: Any = {
    "text.parse_math": False,  # a name with dollar signs stays as it is
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.fonttype": "none",  # text stays editable
    "svg.hashsalt": "gazecast",  # the same figure gives the same file
}


@contextmanager
def figure_style() -> Iterator[None]:
    """Draw figures within this, or in a function that it decorates."""
    with rc_context(_STYLE):
        yield


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def marker(index: int) -> str:
    return _MARKERS[index % len(_MARKERS)]


def dashes(index: int) -> str:
    return _DASHES[index % len(_DASHES)]


def panels(count: int, height_to_width: float, most_columns: int = 3) -> tuple[Figure, list[Axes]]:
    """A figure of the page's width, with that many panels in rows."""
    columns = min(count, most_columns)
    rows = ceil(count / columns)
    panel_width_in = 0.9 * _WIDTH_IN / max(columns, 1.4)
    labels_in = 0.7
    figure = Figure((_WIDTH_IN, rows * (height_to_width * panel_width_in + labels_in)), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def add_legend(figure: Figure, handles: Sequence[Any], labels: Sequence[str]) -> None:
    """One legend above all panels."""
    figure.legend(handles, labels, loc="outside upper center", ncols=min(len(labels), 6))


def encoded(figure: Figure, format: str) -> bytes:
    """As "png" or "svg". A name in a script that the font lacks shows as boxes in PNG."""
    packed = BytesIO()
    with warnings.catch_warnings(), figure_style():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(packed, format=format, dpi=_DPI, metadata={"Date": None} if format == "svg" else None)
    return packed.getvalue()
