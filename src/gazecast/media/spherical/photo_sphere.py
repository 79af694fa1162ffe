"""The XMP tags of 360 stills (Google's Photo Sphere, GPano)."""

import re
from dataclasses import replace

from gazecast.media.spherical.layout import WHOLE_SPHERE, Layout

_TAG = re.compile(rb"""GPano:(\w+)\s*(?:=\s*["']|>)\s*([\w.-]+)""")  # as an attribute or as an element
_AREA = (
    "FullPanoWidthPixels", "FullPanoHeightPixels", "CroppedAreaImageWidthPixels", "CroppedAreaImageHeightPixels",
    "CroppedAreaLeftPixels", "CroppedAreaTopPixels",
)  # fmt: skip
_ASPECT_TOLERANCE = 0.02
_LEAST_SHARE = 0.05  # of the sphere's width and height; a sliver is a damaged tag


def photo_sphere_layout(plain: Layout, xmp: bytes) -> Layout | None:
    """What the tags say. None without them, or if the picture was cropped by an editor that kept them."""
    tags = {name.decode(): value.decode().lower() for name, value in _TAG.findall(xmp)}
    if tags.get("ProjectionType") != "equirectangular" or tags.get("UsePanoramaViewer") == "false":
        return None
    area = [int(tags[name]) for name in _AREA if tags.get(name, "").isdigit() and len(tags[name]) < 10]
    full_width, full_height, width, height, left, top = area if len(area) == len(_AREA) else (2, 1, 2, 1, 0, 0)
    if not (_LEAST_SHARE * full_width < width <= full_width and _LEAST_SHARE * full_height < height <= full_height):
        return None
    if abs(plain.shape[1] / plain.shape[0] * height / width - 1) > _ASPECT_TOLERANCE:
        return None
    left, top = min(left, full_width - width), min(top, full_height - height)
    right, bottom = full_width - width - left, full_height - height - top
    bounds = (left / full_width, top / full_height, right / full_width, bottom / full_height)
    return replace(plain, projection="equirectangular", bounds=bounds if any(bounds) else WHOLE_SPHERE)
