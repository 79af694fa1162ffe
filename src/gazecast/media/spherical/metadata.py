"""Spherical video metadata (V1, V2, Matroska), read from a file and written as MP4 boxes."""

import re
import struct
from dataclasses import replace

import av
import numpy as np

from gazecast.media.containers.mp4_boxes import box
from gazecast.media.spherical.layout import FRONT_HALF, LEVEL, WHOLE_SPHERE, Layout, Orientation

MESH, FISHEYE = "mesh", "fisheye"
_FULL = bytes(4)  # a full box's version and flags
_UNIT = 2**32
_ST3D = {0: "mono", 1: "top-bottom", 2: "left-right", 4: "left-right"}
_SIDE_DATA_STEREO = {1: "left-right", 2: "top-bottom"}
_EQUIRECTANGULAR, _CUBEMAP, _BOUNDED, _HALF, _RECTILINEAR, _FISHEYE = range(6)  # FFmpeg's AVSphericalProjection


def plain_layout(frame: av.VideoFrame, pixel_aspect: float = 1.0) -> Layout:
    """The frame as flat video, turned and stretched as a player would."""
    orientation = Orientation()
    if matrix := frame.side_data.get("DISPLAYMATRIX"):
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        orientation = Orientation(True, c < 0, b < 0) if abs(b) > abs(a) else Orientation(False, a < 0, d < 0)
    shape = frame.height, max(1, round(frame.width * pixel_aspect))
    return Layout(shape[::-1] if orientation.transposed else shape, orientation)


def tagged_layout(plain: Layout, frame: av.VideoFrame, extras: dict[bytes, bytes], xml: str) -> Layout | None:
    """What the metadata says, if there is any. `extras` are MP4 boxes; `xml` is Matroska's V1 tag.

    The projection may be MESH or FISHEYE, which cannot be read.
    """
    pose: tuple[float, ...] = LEVEL
    packing = frame.side_data.get("STEREO3D")
    stereo = _SIDE_DATA_STEREO.get(struct.unpack_from("i", bytes(packing))[0], "mono") if packing else "mono"
    if len(extras.get(b"st3d", b"")) > 4:
        stereo = _ST3D.get(extras[b"st3d"][4], stereo)
    if sphere := frame.side_data.get("SPHERICAL"):
        kind, *fields = struct.unpack_from("4i4I", bytes(sphere))
        pose, edges = tuple(angle / 65536 for angle in fields[:3]), fields[3:]
    elif re.search(r"ProjectionType>\s*equirectangular", xml, re.IGNORECASE):
        kind, edges = _EQUIRECTANGULAR, []
        stereo = next((mode for mode in _SIDE_DATA_STEREO.values() if f">{mode}<" in xml), stereo)
    elif b"mshp" in extras:
        kind, edges = -1, []
    else:
        return replace(plain, stereo=stereo) if stereo != "mono" else None
    if kind not in (_EQUIRECTANGULAR, _CUBEMAP, _BOUNDED, _HALF):
        return replace(plain, projection={_RECTILINEAR: "flat", _FISHEYE: FISHEYE}.get(kind, MESH), stereo=stereo)
    bounds = (
        FRONT_HALF if kind == _HALF else tuple(edge / _UNIT for edge in edges) if kind == _BOUNDED else WHOLE_SPHERE
    )
    if min(1 - bounds[0] - bounds[2], 1 - bounds[1] - bounds[3]) < 0.05:  # a sliver is a damaged box
        return None
    return replace(
        plain, projection="cubemap" if kind == _CUBEMAP else "equirectangular", stereo=stereo, bounds=bounds, pose=pose
    )


def spherical_boxes(layout: Layout) -> bytes:
    """The V2 boxes that describe the layout; none where V2 has no words for it."""
    if layout.projection == "equirectangular" and min(layout.bounds) >= 0:
        left, top, right, bottom = (round(share * _UNIT) for share in layout.bounds)
        mapping = box(b"equi", _FULL, struct.pack(">4I", top, bottom, left, right))
    elif layout.projection == "cubemap":
        mapping = box(b"cbmp", _FULL, bytes(8))
    else:
        return b""
    mode = next(number for number, name in _ST3D.items() if name == layout.stereo)
    projection = box(
        b"proj", box(b"prhd", _FULL, struct.pack(">3i", *(round(65536 * each) for each in layout.pose))), mapping
    )
    return box(b"st3d", _FULL, bytes([mode])) + box(b"sv3d", box(b"svhd", _FULL, b"gazecast\0"), projection)
