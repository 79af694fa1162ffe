"""Matplotlib figures as PNG."""

import warnings
from io import BytesIO
from pathlib import Path

from matplotlib.figure import Figure


def save_figure(figure: Figure, target: Path | BytesIO, *, dpi: int) -> None:
    """A name in a script that the font lacks shows as boxes; the tables beside the figure spell it out."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(target, format="png", dpi=dpi)
