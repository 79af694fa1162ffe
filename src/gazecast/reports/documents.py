"""A report: one HTML page that needs no other file, and each of its figures as SVG."""

import base64
from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure

from gazecast.evaluation.statistics import ALPHA
from gazecast.reports import wording
from gazecast.reports.figures import encoded
from gazecast.reports.pages import template


def document(page: str, figures: Mapping[str, Figure | None], **values: Any) -> dict[str, str | bytes]:
    """By file name, the page that the template of that name makes of the values, and the figures that there are."""
    files: dict[str, str | bytes] = {}
    pictures = {}
    for name, figure in figures.items():
        if figure is not None:
            files[f"figures/{name}.svg"] = encoded(figure, "svg")
            pictures[name] = "data:image/png;base64," + base64.b64encode(encoded(figure, "png")).decode()
    files[page] = template(page).render(pictures=pictures, wording=wording, alpha=ALPHA, **values)
    return files
