"""Which layout a clip is read with: the one that the user asks for, else its metadata's, else its pictures'."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import av

from gazecast.media.probed import Probed
from gazecast.media.spherical import cubemap
from gazecast.media.spherical.detection import guess_layout, guess_stereo
from gazecast.media.spherical.layout import FRONT_HALF, LEVEL, WHOLE_SPHERE, Layout
from gazecast.media.spherical.metadata import MESH
from gazecast.media.video.picture import Picture
from gazecast.options import ReadOptions

_BOUNDS_OF_SHORT_NAMES = {"360": WHOLE_SPHERE, "180": FRONT_HALF}  # both are equirectangular


def choose_layout(
    plain: Layout,
    tagged: Layout | None,
    frames: Iterable[av.VideoFrame],
    options: ReadOptions,
    is_ambisonic: Callable[[], bool],
) -> Probed[Layout]:
    """`plain` is the frame as flat video. `frames` are the first, then others from across the clip, read as needed."""
    pictures = (Picture(frame, plain) for frame in frames)
    if options["projection"] != "auto":
        found = Probed(_as_asked(options["projection"], plain, tagged, pictures), "as asked")
    elif tagged and tagged.projection == MESH:  # which is how YouTube tags its cubemaps
        found = guess_layout(plain, pictures)
        if found.value.projection not in cubemap.FACES:
            found = Probed(tagged, "spherical metadata")
    elif tagged and tagged.projection != "flat":
        found = Probed(tagged, "spherical metadata")
    else:
        found = guess_layout(plain, pictures, is_ambisonic)
        if tagged:
            found = _with_stereo(found, tagged.stereo)
    return found if options["stereo"] == "auto" else _with_stereo(found, options["stereo"])


def _as_asked(asked: str, plain: Layout, tagged: Layout | None, pictures: Iterator[Picture]) -> Layout:
    projection = "equirectangular" if asked in _BOUNDS_OF_SHORT_NAMES else asked
    layout = tagged or plain
    if layout.projection != projection:
        layout = replace(layout, projection=projection, bounds=WHOLE_SPHERE, pose=LEVEL)
    if not tagged and projection != "flat":
        layout = replace(layout, stereo=guess_stereo(pictures))
    return replace(layout, bounds=_BOUNDS_OF_SHORT_NAMES.get(asked, layout.bounds))


def _with_stereo(found: Probed[Layout], stereo: str) -> Probed[Layout]:
    return replace(found, value=replace(found.value, stereo=stereo))
