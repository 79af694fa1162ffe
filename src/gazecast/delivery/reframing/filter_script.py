"""A camera path as a filter graph, with which plain FFmpeg renders the same picture."""

from collections.abc import Iterator

import numpy as np

from gazecast.delivery.reframing.boxes import Boxes, corners
from gazecast.delivery.reframing.camera_path import CameraPath
from gazecast.delivery.reframing.cameras import Camera
from gazecast.delivery.reframing.compositing import (
    BLUR_BRIGHTNESS,
    BLUR_SIGMA_PX,
    Colour,
    Pane,
    fills,
    ground_source,
    panes,
)
from gazecast.errors import UsageError
from gazecast.geometry import Array, Shape
from gazecast.media import Layout

_PIXEL_TOLERANCE = 0.1  # by which a formula may miss the path
_TIME_TOLERANCE_S = 0.001
_DEGREE_DIGITS = 2
_LUMA_BLACK, _CHROMA_ZERO = 16, 128
_STACKED_EYES = {"top-bottom": "0:0", "left-right": "0:0", "bottom-top": "0:ih-oh", "right-left": "iw-ow:0"}


def check_scriptable(layout: Layout) -> None:
    """Raises UsageError for a clip whose frames the script could not turn into a picture of the surface."""
    if layout.is_warped:
        raise UsageError(
            f"A filter script needs flat or whole equirectangular video, and this is {layout.describe()}. "
            "Leave out --script."
        )


def filter_script(path: CameraPath, shape: Shape, background: Colour | None, start_s: float) -> str:
    """A graph with one input and one output, in which each shot is a branch. The clip's `start_s` becomes 0."""
    layout, shots = path.camera.layout, path.shot_frames()
    height, width = layout.picture_shape
    source = [f"scale={layout.shape[1]}:{layout.shape[0]}", "setsar=1", "format=yuv420p"]
    if layout.stereo != "mono":
        source.append(f"crop={width}:{height}:{_STACKED_EYES[layout.stereo]}")
    numbers = range(len(shots))
    chains = [",".join([*source, f"split={len(shots)}"]) + "".join(f"[in{number}]" for number in numbers)]
    for number, frames in enumerate(shots):
        chains += _shot_chains(path, frames, number, shape, background)
    # Joining the shots guesses how long the last frame of each lasts, so the times are set anew.
    times = _formula(path.times - start_s, "N", _TIME_TOLERANCE_S)
    joined = "".join(f"[out{number}]" for number in numbers)
    chains.append(f"{joined}concat=n={len(shots)},setpts='({times})/TB'")
    return ";\n".join(chains) + "\n"


def _shot_chains(path: CameraPath, frames: range, number: int, shape: Shape, ground: Colour | None) -> Iterator[str]:
    shown, name = path.shown(frames[0]), f"s{number}"
    is_crop = path.layouts[frames[0]] == "crop"
    found = [Pane(0, 0, *shape[::-1])] if is_crop else panes(shown, shape)
    windows, times = path.windows[frames.start : frames.stop], path.times[frames.start : frames.stop]
    start = f"[in{number}]trim=start_frame={frames.start}:end_frame={frames.stop},setpts=PTS-STARTPTS"
    views = [
        _view(path.camera, windows[:, index], times - times[0], pane, f"{name}p{index}") + ",setsar=1"
        for index, pane in enumerate(found)
    ]
    if len(found) == 1 and fills(found, shape):
        yield f"{start},{views[0]}[out{number}]"
        return
    yield f"{start},split={len(found)}" + "".join(f"[{name}in{index}]" for index in range(len(found)))
    yield f"[{name}in0]{views[0]},split[{name}pane0][{name}under]"
    if len(found) == 2:
        yield f"[{name}in1]{views[1]}[{name}pane1]"
    yield f"[{name}under]{_ground(found[0], shape, ground)},setsar=1[{name}over0]"
    for index, pane in enumerate(found):
        result = f"out{number}" if index == len(found) - 1 else f"{name}over{index + 1}"
        yield f"[{name}over{index}][{name}pane{index}]overlay={pane.left}:{pane.top}[{result}]"


def _view(camera: Camera, windows: Boxes, times: Array, pane: Pane, name: str) -> str:
    """The filters that show one pane's windows."""
    if camera.layout.surface.wraps:
        return _sphere_view(camera.to_columns(windows), times, pane, name)
    scale = f"scale={pane.width}:{pane.height}"
    edges = corners(windows)
    if np.ptp(windows[:, 2:], axis=0).max() < 1:
        width, height = windows[0, 2:].round().astype(int)
        left, top = (_formula(edges[:, axis], "n", _PIXEL_TOLERANCE) for axis in range(2))
        return f"crop={width}:{height}:'round({left})':'round({top})':exact=1,{scale}"
    # A crop cannot change its size. This filter can zoom, and counts its frames from 1.
    edges += np.tile(windows[:, 2:] / camera.picture_size - 1, 2) / 2  # it places pixels' corners, not their centres
    left, top, right, bottom = (_formula(edge, "(in-1)", _PIXEL_TOLERANCE) for edge in edges.T)
    points = ":".join(f"'{each}'" for each in (left, top, right, top, left, bottom, right, bottom))
    return f"perspective={points}:interpolation=cubic:eval=frame,{scale}"


def _sphere_view(angles: Array, times: Array, pane: Pane, name: str) -> str:
    azimuth, elevation, across, down = angles.T
    options = ("yaw", "pitch", "h_fov", "v_fov")
    values = np.column_stack([-azimuth, elevation, across, down]).round(_DEGREE_DIGITS)
    first = ":".join(f"{option}={value:g}" for option, value in zip(options, values[0], strict=True))
    view = f"v360@{name}=e:flat:{first}:w={pane.width}:h={pane.height}:reset_rot=1"
    commands = []
    for frame in np.flatnonzero(np.diff(values, axis=0).any(axis=1)) + 1:
        changed = np.flatnonzero(values[frame] != values[frame - 1])
        orders = ",".join(f"v360@{name} {options[index]} {values[frame, index]:g}" for index in changed)
        commands.append(f"{(times[frame - 1] + times[frame]) / 2:.4f} {orders}")
    return f"sendcmd=c='{';'.join(commands)}',{view}" if commands else view


def _ground(pane: Pane, shape: Shape, colour: Colour | None) -> str:
    """The filters that make the ground from the first pane's picture."""
    to_output = f"scale={shape[1]}:{shape[0]}:flags=bilinear"
    if colour:
        return f"scale=2:2,format=rgb24,lutrgb={':'.join(map(str, colour))},{to_output},format=yuv420p"
    (left, top, width, height), small = ground_source(pane, shape)
    luma, chroma = (f"{zero}+(val-{zero})*{BLUR_BRIGHTNESS}" for zero in (_LUMA_BLACK, _CHROMA_ZERO))
    return (
        f"crop={width}:{height}:{left}:{top},scale={small[1]}:{small[0]}:flags=area,format=yuv444p,"
        f"gblur={BLUR_SIGMA_PX}:steps=3,lutyuv={luma}:{chroma}:{chroma},{to_output},format=yuv420p"
    )


def _formula(values: Array, counter: str, tolerance: float, first: int = 0) -> str:
    """An expression that gives each value at its frame's number: straight lines, chosen between by bisection."""
    slope = (values[-1] - values[0]) / max(1, len(values) - 1)
    if np.ptp(values) <= tolerance:
        return f"{values[0]:.4f}"
    if np.abs(values[0] + slope * np.arange(len(values)) - values).max() <= tolerance:
        return f"{values[0]:.4f}{slope:+.10f}*({counter}-{first})"
    half = len(values) // 2
    earlier = _formula(values[:half], counter, tolerance, first)
    later = _formula(values[half:], counter, tolerance, first + half)
    return f"if(lt({counter},{first + half}),{earlier},{later})"
