"""A camera path from a table that an editor has changed or written. Its rows are key frames."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator

from gazecast.delivery.reframing.boxes import Boxes, area, intersection
from gazecast.delivery.reframing.camera_path import SECOND_PANE, TIME_SLACK_S, CameraPath
from gazecast.delivery.reframing.cameras import FOV_RANGE_DEG, Camera, same_aspect
from gazecast.delivery.reframing.compositing import half_aspect
from gazecast.errors import InputError
from gazecast.files import StrPath
from gazecast.geometry import Array
from gazecast.reframe_options import ShotLayout
from gazecast.tables import Table, fold, key, read_columns

ASPECT_RANGE = (0.1, 10)
_SMALLEST_WINDOW_PX = 8
_BEYOND_VIDEO_S = 1  # how far a key frame may lie outside the video and still be meant for it
_WIDEST_VIEW_DEG = FOV_RANGE_DEG[1] + 30


class KeyFrames:
    """The rows of a path file or of a table like it. Raises InputError for any that cannot be rendered."""

    def __init__(self, source: StrPath | pd.DataFrame, camera: Camera) -> None:
        self._camera = camera
        self._table = table = _as_table(source)
        if "layout" not in table and not any(name in table for name in camera.columns):
            raise InputError(f"{table.path} needs the columns {', '.join(camera.columns)} for this video.")
        times = table.numbers("time_s", required=True)
        self._table = table = replace(table, rows=table.rows.iloc[np.argsort(times, kind="stable")])
        self._times = np.sort(times)
        if (is_repeated := np.r_[False, np.diff(self._times) == 0]).any():
            raise table.error(is_repeated, "has the time of an earlier row. For a cut, one row with a new shot will do")
        self._layouts = _filled_down([fold(text) for text in table.texts("layout")], "crop")
        if (is_unknown := ~np.isin(self._layouts, get_args(ShotLayout))).any():
            raise table.error(is_unknown, f"has a layout that is none of {', '.join(get_args(ShotLayout))}")
        self._shots = _filled_down([text.removesuffix(".0") for text in table.labels("shot")], "")
        self._values = np.stack([self._window_values(prefix) for prefix in ("", SECOND_PANE)], axis=1)
        self._check_values()

    @property
    def aspect(self) -> float | None:
        """The output's aspect, if the table gives it or its crops agree on one."""
        stated = self._table.numbers("aspect")
        if (is_wrong := (stated < ASPECT_RANGE[0]) | (stated > ASPECT_RANGE[1])).any():
            raise self._table.error(is_wrong, "has an aspect that is not a width over a height, such as 0.5625")
        crops = self._values[self._layouts == "crop", 0]
        crops = crops[~np.isnan(crops).any(axis=1)]
        windows = self._camera.from_columns(crops, np.ones(len(crops)))
        for aspects in (stated[~np.isnan(stated)], windows[:, 2] / windows[:, 3]):
            if len(aspects) and same_aspect(aspects, np.median(aspects)).all():
                return float(np.clip(np.median(aspects), *ASPECT_RANGE))
        return None

    @property
    def has_open_fit(self) -> bool:
        """Whether some row asks for a fit without saying of what."""
        return bool(self._is_open_fit.any())

    @property
    def _is_open_fit(self) -> Array:
        return (self._layouts == "fit") & np.isnan(self._values[:, 0]).all(axis=1)

    def path(self, times: Array, aspect: float, bounds: Boxes) -> CameraPath:
        """The path through frames at these times. An open fit shows the picture within `bounds`."""
        self._check_times(times)
        keys = self._windows(aspect, bounds)
        is_cut = (self._shots[1:] != self._shots[:-1]) | (self._layouts[1:] != self._layouts[:-1])
        first_rows = np.r_[0, np.flatnonzero(is_cut) + 1]
        first_frames = np.r_[0, np.searchsorted(times, self._times[first_rows[1:]] - TIME_SLACK_S), len(times)]
        windows = np.full((len(times), 2, 4), np.nan)
        layouts, starts_shot = np.full(len(times), "crop", object), np.zeros(len(times), bool)
        for rows, frames in zip(pairwise([*first_rows, len(keys)]), pairwise(first_frames), strict=True):
            if frames[0] < frames[1]:
                during, own, layout = slice(*frames), slice(*rows), self._layouts[rows[0]]
                panes = 2 if layout == "split" else 1
                windows[during, :panes] = self._interpolated(keys[own, :panes], self._times[own], times[during])
                layouts[during], starts_shot[during.start] = layout, True
        crops = windows[layouts == "crop", 0, 2:]
        is_flat = not self._camera.layout.surface.wraps
        crop_size = crops.max(axis=0) if len(crops) and is_flat else self._camera.crop_size(aspect, bounds)
        return CameraPath(self._camera, aspect, times, starts_shot.cumsum() - 1, layouts, windows, crop_size)

    def _check_times(self, times: Array) -> None:
        """Key frames in other units, or on another clock, would all be passed over but one."""
        is_late = self._times[0] > times[-1] + _BEYOND_VIDEO_S
        is_early = len(self._times) > 1 and self._times[-1] < times[0] - _BEYOND_VIDEO_S
        is_stretched = len(self._times) > 2 and self._times[1] > times[-1] + _BEYOND_VIDEO_S
        if is_late or is_early or is_stretched:
            raise InputError(
                f"{self._table.path} has key frames from {self._times[0]:g} to {self._times[-1]:g} s, and the video "
                f"runs from {times[0]:.2f} to {times[-1]:.2f} s. Give time_s in seconds, on the video's clock."
            )

    def _window_values(self, prefix: str) -> Array:
        return np.column_stack([self._table.numbers(prefix + name) for name in self._camera.columns])

    def _check_values(self) -> None:
        table, camera = self._table, self._camera
        is_empty = np.isnan(self._values).all(axis=2)
        if (lacking := is_empty[:, 0] & (self._layouts != "fit")).any():
            raise table.error(lacking, f"has no window. Give at least {camera.columns[0]}")
        if (lacking := is_empty[:, 1] & (self._layouts == "split")).any():
            raise table.error(lacking, f"is a split without {SECOND_PANE}{camera.columns[0]}")
        for pane, is_used in enumerate([np.ones(len(table), bool), self._layouts == "split"]):
            if (is_wrong := is_used & unusable(self._values[:, pane], camera)).any():
                raise table.error(is_wrong, f"has a window that cannot be shown. {window_rule(camera)}")

    def _windows(self, aspect: float, bounds: Boxes) -> Boxes:
        camera = self._camera
        aspects = np.where(self._layouts == "split", half_aspect(aspect), aspect)
        keys = np.stack([camera.from_columns(self._values[:, pane], aspects) for pane in range(2)], axis=1)
        keys[self._is_open_fit, 0] = camera.overview(bounds)
        # A crop of other proportions grows until it has the output's, so that nothing that was asked for is lost.
        is_misshapen = (self._layouts == "crop") & ~same_aspect(keys[:, 0, 2] / keys[:, 0, 3], aspect)
        heights = np.maximum(keys[is_misshapen, 0, 3], keys[is_misshapen, 0, 2] / aspect)
        keys[is_misshapen, 0, 2:] = np.outer(heights, [aspect, 1])
        return camera.contain(keys, camera.picture)

    def _interpolated(self, keys: Boxes, key_times: Array, times: Array) -> Boxes:
        """Through every key frame, without overshooting, and at rest before the first and after the last."""
        if len(keys) == 1:
            return keys
        nearest = np.interp(times, key_times, np.arange(len(keys))).round().astype(int)
        times = np.where(np.abs(times - key_times[nearest]) < TIME_SLACK_S, key_times[nearest], times)
        curve = PchipInterpolator(key_times, self._camera.unwrap(keys))
        return self._camera.contain(curve(times.clip(key_times[0], key_times[-1])), self._camera.picture)


def unusable(values: Array, camera: Camera) -> Array:
    """Which rows of the camera's `columns` break `window_rule`."""
    if camera.layout.surface.wraps:
        angles = values[:, 2:]
        return (np.abs(values[:, 1]) > 90) | ((angles < 1) | (angles > _WIDEST_VIEW_DEG)).any(axis=1)
    is_small = (values[:, 2:] - values[:, :2] < _SMALLEST_WINDOW_PX).any(axis=1)
    windows = camera.from_columns(values, np.ones(len(values)))
    return is_small | (area(intersection(windows, camera.picture)) == 0)


def window_rule(camera: Camera) -> str:
    """What a window must be like, for a message."""
    if camera.layout.surface.wraps:
        return f"Elevations run from -90 to 90 degrees, and fields of view from 1 to {_WIDEST_VIEW_DEG}"
    height, width = camera.layout.picture_shape
    return f"It needs x0 < x1 and y0 < y1, in pixels of the {width}×{height} picture"


def _as_table(source: StrPath | pd.DataFrame) -> Table:
    if not isinstance(source, pd.DataFrame):
        return read_columns(Path(source), ["time_s"], texts=["shot", "layout"])
    if source.empty:
        raise InputError("The path has no rows.")
    rows = source.rename(columns=key).set_index(pd.RangeIndex(1, len(source) + 1, name="row"))
    return Table(Path("The path"), rows, {key(name): str(name) for name in source})


def _filled_down(texts: list[str], first: str) -> Array:
    """An empty cell means the same as the one above it."""
    filled = []
    for text in texts:
        filled.append(first := text or first)
    return np.array(filled, object)
