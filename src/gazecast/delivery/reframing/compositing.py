"""Putting a frame together: where its panes lie, and the ground behind them."""

from typing import NamedTuple

import cv2
import numpy as np
from PIL import ImageColor

from gazecast.delivery.reframing.boxes import Boxes, largest_inside
from gazecast.delivery.reframing.camera_path import CameraPath
from gazecast.delivery.reframing.cameras import same_aspect
from gazecast.errors import UsageError
from gazecast.geometry import Array, Image, Shape
from gazecast.sizes import even_shape

Colour = tuple[int, ...]  # red, green and blue
BLUR_SIGMA_PX, BLUR_BRIGHTNESS = 3, 0.6  # the blurred ground is darker, so that the panes stand out
_BLUR_SIDE_PX = 64  # the longer side at which the ground is blurred
_LONGEST_ENLARGED_PX = 1920


class Pane(NamedTuple):
    """The pixels of the output that show one window."""

    left: int
    top: int
    width: int
    height: int


def parse_background(text: str) -> Colour | None:
    """A plain ground's colour, or None for ``blur``."""
    if text.strip().lower() == "blur":
        return None
    try:
        return ImageColor.getrgb(text.strip())[:3]
    except ValueError:
        raise UsageError(f"The background is blur, or a colour such as black or #203040, not {text!r}.") from None


def stacking_axis(aspect: float) -> int:
    """A split's panes lie side by side (0) in a wide output, and else one above the other (1)."""
    return 0 if aspect > 1 else 1


def half_aspect(aspect: float) -> float:
    """That of each of two equal panes."""
    return aspect * 2 if stacking_axis(aspect) else aspect / 2


def pane_sizes(windows: Boxes, aspect: float) -> Array:
    """The widths and heights (windows, 2) of their panes, in shares of the output's.

    The windows are stacked flush with each other, and the stack is made as large as the output allows.
    """
    along = stacking_axis(aspect)
    sizes = windows[:, 2:] / windows[:, 3 - along, None]
    stack = np.ones(2)
    stack[along] = sizes[:, along].sum()
    stack_aspect = stack[0] / stack[1]
    frame = np.array([aspect, 1])
    filled = frame if same_aspect(stack_aspect, aspect) else largest_inside(frame, stack_aspect)
    return sizes / stack * filled / frame


def panes(windows: Boxes, shape: Shape) -> list[Pane]:
    """Where the windows go in an output of that shape: centred, and on even pixels, as 4:2:0 chroma needs."""
    frame, aspect = np.array(shape[::-1]), shape[1] / shape[0]
    along = stacking_axis(aspect)
    sizes = pane_sizes(windows, aspect) * frame
    stack = sizes[0].copy()
    stack[along] = sizes[:, along].sum()
    start, found = 2 * np.floor((frame - stack) / 4 + 0.01), []
    for size in sizes:
        first, last = (2 * np.round(corner / 2).astype(int) for corner in (start, start + size))
        first = np.minimum(first, frame - 2)
        found.append(Pane(*first.tolist(), *(np.minimum(last, frame) - first).clip(2).tolist()))
        start[along] += size[along]
    return found


def fills(found: list[Pane], shape: Shape) -> bool:
    """Whether no ground is left to be seen."""
    return sum(pane.width * pane.height for pane in found) >= shape[0] * shape[1]


def ground_source(pane: Pane, shape: Shape) -> tuple[Pane, Shape]:
    """The part of the first pane's picture that becomes the blurred ground, and the shape at which it is blurred."""
    width, height = even_shape(largest_inside(np.array([pane.width, pane.height]), shape[1] / shape[0]))
    part = Pane((pane.width - width) // 4 * 2, (pane.height - height) // 4 * 2, width, height)
    return part, even_shape(np.array(shape) * _BLUR_SIDE_PX / max(shape))


def magnifications(path: CameraPath, shape: Shape) -> Array:
    """The output's pixels for each of the source's, in every window at the start, middle and end of every shot."""
    frames = [frame for shot in path.shot_frames() for frame in (shot[0], shot[len(shot) // 2], shot[-1])]
    widths = [pane_sizes(path.shown(frame), path.aspect)[:, 0] / path.shown(frame)[:, 2] for frame in frames]
    return np.concatenate(widths) * shape[1]


def default_shape(path: CameraPath) -> Shape:
    """That of the largest crop; or larger, up to full HD, where fitting would lose detail that the source has."""
    shape = path.camera.output_shape(path.crop_size)
    growth = min(1 / magnifications(path, shape).min(), _LONGEST_ENLARGED_PX / max(shape))
    if (path.layouts == "crop").all() or growth <= 1:
        return shape
    return even_shape(np.array([1, path.aspect]) * shape[0] * growth)


def compose(path: CameraPath, frame: int, image: Image, shape: Shape, background: Colour | None) -> Image:
    """One frame of the output, from a picture of the source's surface."""
    windows = path.shown(frame)
    if path.layouts[frame] == "crop":
        return path.camera.render(image, windows[0], shape)
    found = panes(windows, shape)
    pictures = [
        path.camera.render(image, window, (pane.height, pane.width))
        for window, pane in zip(windows, found, strict=True)
    ]
    if background is None and not fills(found, shape):
        output = _blurred_ground(pictures[0], found[0], shape)
    else:
        output = cv2.repeat(np.full((1, shape[1], 3), background or 0, np.uint8), shape[0], 1)
    for picture, (left, top, width, height) in zip(pictures, found, strict=True):
        output[top : top + height, left : left + width] = picture
    return output


def _blurred_ground(picture: Image, pane: Pane, shape: Shape) -> Image:
    (left, top, width, height), small_shape = ground_source(pane, shape)
    small = cv2.resize(
        picture[top : top + height, left : left + width], small_shape[::-1], interpolation=cv2.INTER_AREA
    )
    blurred = cv2.GaussianBlur(small, (0, 0), BLUR_SIGMA_PX, borderType=cv2.BORDER_REPLICATE)
    return cv2.resize(cv2.convertScaleAbs(blurred, alpha=BLUR_BRIGHTNESS), shape[::-1])
