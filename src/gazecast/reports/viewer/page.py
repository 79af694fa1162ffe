"""Writing the page. What changes with time is packed in segments, which its script unpacks as it needs them."""

import json
import zlib
from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import cv2
import numpy as np

from gazecast.active_speaker.detector import TALKING
from gazecast.datasets.ground_truth import Fixations
from gazecast.media import Clip
from gazecast.reports.pages import template
from gazecast.reports.viewer.analysis import Analysis
from gazecast.reports.viewer.layers import LEVELS_PER_DOUBLING, SOUND_PEAK, MapLayer, named_conditions
from gazecast.reports.viewer.people import boxes_in_shares, describe_people
from gazecast.reports.viewer.playback import MICROPHONE_ANGLE, has_sound_field, stored_from_ambix

_SEGMENT_S = 5
_MARGIN_S = 0.25  # by which the faces and fixations of neighbouring segments overlap
_PART_BYTES = 3 << 20  # browsers limit the length of a string
_FEWEST_DOUBLINGS = 3  # so that a map that stays near chance is not stretched into a hot spot
_PEAK_PERCENTILE = 95  # of the maps' peaks, which the scale reaches
_DARKEST = 70  # of the colour map's 256; below it lies black, which would read as a shadow
_OPAQUE_FROM = 1.5  # doublings
_RING_AT, _RING_WIDTH = 0.35, 0.3  # a share of the sound's peak, and doublings to either side
_RING_COLOUR = (60, 220, 255)
_FOREVER_S = 1e9


class Pane(NamedTuple):
    """One set of maps."""

    label: str
    heard: MapLayer
    muted: MapLayer | None = None


@dataclass(frozen=True)
class Contents:
    """All that a page shows."""

    clip: Clip
    panes: Sequence[Pane]
    analysis: Analysis
    direction: MapLayer | None = None
    fixations: Fixations | None = None
    names: Sequence[str] = ()

    @property
    def layers(self) -> dict[str, MapLayer]:
        found = {"direction": self.direction}
        for number, pane in enumerate(self.panes):
            found |= {f"heard{number}": pane.heard, f"muted{number}": pane.muted}
        return {key: layer for key, layer in found.items() if layer}

    @property
    def segment_count(self) -> int:
        return int(max(0, self.analysis.heard.frame_times[-1] - self.clip.start_s) // _SEGMENT_S) + 1


def write_page(path: Path, contents: Contents, media: Path, *, linked: bool) -> None:
    """`media` is what the page plays. If `linked`, it lies beside the page, which holds only its name."""
    clip = contents.clip
    summary = _summary(contents) | {
        "link": "./" + quote(media.name, errors="surrogateescape") if linked else "",
        "parts": 0 if linked else ceil(media.stat().st_size / _PART_BYTES),
    }
    shown = {
        "name": clip.path.resolve().name if clip.path.is_dir() else clip.path.name,
        "moving": clip.fps is not None,
        "linked_name": media.name if linked else "",
        "summary": summary,
        "packed_summary": _packed(summary),
        "modules": _modules(),
        "parts": () if linked else _parts(media),
        "segments": _segments(contents),
    }
    with path.open("w", encoding="utf-8", errors="replace") as page:
        page.writelines(template("viewer.html").generate(**shown))


def _summary(contents: Contents) -> dict[str, Any]:
    """What concerns the whole clip; `Summary` in script/data.js describes it. Times count from the clip's start."""
    clip, analysis = contents.clip, contents.analysis
    zero_s, heard = clip.start_s, analysis.heard
    maps = {key: layer for key, layer in contents.layers.items() if key != "direction"}
    top_level = max(np.percentile(layer.peaks, _PEAK_PERCENTILE) for layer in maps.values())
    doublings = max(_FEWEST_DOUBLINGS, ceil(top_level / LEVELS_PER_DOUBLING))
    frame_times_us = np.round(1e6 * (np.array(heard.frame_times) - zero_s)).astype(int)
    sound_field = {"toAmbix": np.linalg.inv(stored_from_ambix()).tolist(), "microphoneAngle": MICROPHONE_ANGLE}
    return {
        "sphere": clip.surface.wraps,
        "aspect": clip.surface.aspect,
        "start": zero_s,
        "duration": clip.duration_s if clip.is_divisible and clip.duration_s else frame_times_us[-1] / 1e6,
        "frameSteps": np.diff(frame_times_us, prepend=0).tolist(),
        "cuts": [round(time - zero_s, 6) for time, cut in zip(heard.times[1:], heard.cuts[1:], strict=True) if cut],
        "segmentLength": _SEGMENT_S,
        "segments": contents.segment_count,
        "levelsPerDoubling": LEVELS_PER_DOUBLING,
        "doublings": doublings,
        "heatColours": _heat_colours(doublings),
        "ringColours": _ring_colours() if contents.direction else None,
        "panes": [{"label": pane.label, "hasMuted": pane.muted is not None} for pane in contents.panes],
        "people": describe_people(analysis.faces, analysis.portraits, contents.names, zero_s),
        "conditions": named_conditions(contents.fixations),
        "scores": {key: layer.scorer.describe(zero_s) for key, layer in maps.items() if layer.scorer} or None,
        "soundField": sound_field if has_sound_field(clip) else None,
    }


def _heat_colours(doublings: int) -> list[int]:
    """RGBA for each level. It has no green, which marks who talks, and is clear at chance."""
    level_doublings = np.arange(256) / LEVELS_PER_DOUBLING
    shades = np.interp(level_doublings, (0, doublings), (_DARKEST, 255)).astype(np.uint8)
    colours = cv2.applyColorMap(shades, cv2.COLORMAP_INFERNO).reshape(256, 3)[:, ::-1]
    opacity = np.interp(level_doublings, (0, _OPAQUE_FROM), (0, 255))
    return np.column_stack([colours, opacity]).astype(int).ravel().tolist()


def _ring_colours() -> list[int]:
    """A ring at the edge of a sound's source leaves the heat map inside it visible."""
    away = np.arange(256) / LEVELS_PER_DOUBLING - np.log2(_RING_AT * SOUND_PEAK)
    opacity = 255 * np.exp(-((away / _RING_WIDTH) ** 2))
    return np.column_stack([np.tile(_RING_COLOUR, (256, 1)), opacity]).astype(int).ravel().tolist()


def _segments(contents: Contents) -> Iterator[str]:
    """`Segment` in script/data.js describes them."""
    zero_s, table, layers = contents.clip.start_s, contents.analysis.faces, contents.layers
    boxes = boxes_in_shares(table, contents.clip.layout)
    faces = np.column_stack([table["time_s"] - zero_s, table["person"], boxes, table["speaking"] > TALKING]).round(4)
    gaze = _gaze_rows(contents.fixations, zero_s)
    for number in range(contents.segment_count):
        start_s, end_s = number * _SEGMENT_S - _MARGIN_S, (number + 1) * _SEGMENT_S + _MARGIN_S
        excerpts = {key: layer.excerpt(zero_s + start_s, zero_s + end_s, zero_s) for key, layer in layers.items()}
        first, last = np.searchsorted(faces[:, 0], [start_s, end_s])
        described = {
            "maps": {key: timing for key, (timing, _) in excerpts.items()},
            "faces": faces[first:last].tolist(),
            "gaze": gaze[(gaze[:, 0] < end_s) & (gaze[:, 1] > start_s)].tolist(),
        }
        yield _packed(described, b"".join(steps for _, steps in excerpts.values()))


def _gaze_rows(fixations: Fixations | None, zero_s: float) -> np.ndarray:
    """Start, end, x, y and the condition's number from 1, or 0 for none."""
    if not fixations:
        return np.zeros((0, 5))
    numbers = {name: number for number, name in enumerate(named_conditions(fixations), 1)}
    starts = np.nan_to_num(fixations.start_s - zero_s, nan=-_FOREVER_S)
    ends = np.nan_to_num(fixations.start_s + fixations.duration_s - zero_s, nan=_FOREVER_S)
    conditions = [numbers.get(condition, 0) for condition in fixations.conditions]
    return np.column_stack([starts, ends, fixations.points, conditions]).round(4)


def _packed(described: dict[str, Any], binary: bytes = b"") -> str:
    """JSON, a zero byte and the bytes; deflated, in base64."""
    text = json.dumps(described, separators=(",", ":"), allow_nan=False)
    return b64encode(zlib.compress(text.encode() + b"\0" + binary)).decode()


def _parts(media: Path) -> Iterator[str]:
    with media.open("rb") as file:
        yield from (b64encode(part).decode() for part in iter(partial(file.read, _PART_BYTES), b""))


def _modules() -> dict[str, str]:
    """The script's modules for an import map, so that no bundler is needed. A data URL can import only by name."""
    modules = {}
    for file in sorted((files("gazecast.reports.viewer") / "script").iterdir(), key=lambda each: each.name):
        if file.name.endswith(".js"):
            code = file.read_text("utf-8").replace('from "./', 'from "viewer/')
            modules[f"viewer/{file.name}"] = "data:text/javascript;base64," + b64encode(code.encode()).decode()
    return modules
