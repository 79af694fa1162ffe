"""A small 360 scene whose picture gives no reason to prefer one person, and whose sound does."""

import cv2
import numpy as np

from gazecast.files import StrPath
from gazecast.geometry import Direction, Image, Sphere, grid
from gazecast.media import Layout, Sound
from gazecast.media.encoding.sound import OUTPUT_RATE_HZ
from gazecast.media.encoding.writing import write_video
from gazecast.outputs import OutputGuard
from gazecast.synthetic.pictures import Wall, portrait
from gazecast.synthetic.sounds import babble

SEATS_DEG = (100.0, 0.0, -100.0)
TURN_S = 2.5
_FPS, _SHAPE = 24, (640, 1280)


def make_demo(path: StrPath, *, force: bool = False) -> None:
    """Write a 360 video of three copies of one portrait, with an AmbiX voice that moves from each to the next.

    Parameters
    ----------
    path
        The MP4 file.
    force
        Replace a video that is read-only, edited or not gazecast's own.

    Raises
    ------
    OutputError
        If the file cannot be written, or only `force` may replace it.

    Examples
    --------
    >>> gazecast.make_demo("demo.mp4")
    """
    guard = OutputGuard([], named=[path], force=force)
    seconds = TURN_S * len(SEATS_DEG)
    times = np.arange(round(seconds * OUTPUT_RATE_HZ)) / OUTPUT_RATE_HZ
    stops = [(turn + edge) * TURN_S for turn in range(len(SEATS_DEG)) for edge in (0.08, 0.92)]
    azimuth_deg = np.interp(times, stops, np.repeat(SEATS_DEG, 2))
    x, y, z = Sphere.vectors(np.stack([0.5 - azimuth_deg / 360, np.full_like(times, 0.5)], axis=-1)).T
    sound = Sound(0.0, np.stack([np.ones_like(x), y, z, x]) * babble(seconds, OUTPUT_RATE_HZ))
    scene = _room()
    for seat in SEATS_DEG:
        Wall(_SHAPE, Direction(seat, 0)).hang(scene, portrait())
    frames = ((number / _FPS, scene) for number in range(round(seconds * _FPS)))
    with guard.writing(path) as draft:
        write_video(draft, frames, layout=Layout(_SHAPE, projection="equirectangular"), fps=_FPS, sound=sound)


def _room() -> Image:
    """A round room with panelled walls and a tiled floor."""
    points = grid((2 * _SHAPE[0], 2 * _SHAPE[1]))
    x, y, z = np.moveaxis(Sphere.vectors(points), -1, 0)
    height = z / np.hypot(x, y)
    tiles = (np.floor(2.5 * x / z) + np.floor(2.5 * y / z)) % 2
    wall = np.array([176, 190, 198]) * (0.97 + 0.03 * np.cos(48 * np.pi * points[..., 0]) - 0.2 * height**2)[..., None]
    floor = np.array([150, 122, 96]) + 14 * tiles[..., None]
    room = np.select([height[..., None] < -0.55, height[..., None] > 0.7], [floor, np.array([226, 226, 220])], wall)
    return cv2.resize(room.astype(np.uint8), _SHAPE[::-1], interpolation=cv2.INTER_AREA)
