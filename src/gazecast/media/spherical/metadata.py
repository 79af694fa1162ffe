"""Spherical video metadata (Google's V1 and V2, Matroska), read from a file and written as MP4 boxes."""

import re
import struct
from dataclasses import replace

import av
import numpy as np

from gazecast.media.containers.mp4_boxes import SPHERICAL_V1, box
from gazecast.media.spherical.layout import FRONT_HALF, WHOLE_SPHERE, Layout, Orientation

MESH, FISHEYE = "mesh", "fisheye"
_FULL = bytes(4)  # a full box's version and flags
_BOUND_UNIT, _DEGREE = 1 << 32, 1 << 16  # bounds are in 0.32 fixed point, and angles in 16.16
_ST3D = {0: "mono", 1: "top-bottom", 2: "left-right", 4: "right-left"}
# By FFmpeg's AVStereo3DType, and whether its flags say that the views are swapped.
_SIDE_DATA_STEREO = {(1, 0): "left-right", (1, 1): "right-left", (2, 0): "top-bottom", (2, 1): "bottom-top"}
_EQUIRECTANGULAR, _CUBEMAP, _BOUNDED, _HALF, _RECTILINEAR, _FISHEYE = range(6)  # FFmpeg's AVSphericalProjection
_LEAST_SHARE = 0.05  # tags that leave less than this of the sphere's width or height, or of a face, are damaged


def plain_layout(frame: av.VideoFrame, pixel_aspect: float = 1.0) -> Layout:
    """The frame as flat video, turned and stretched as a player would."""
    orientation = Orientation()
    if matrix := frame.side_data.get("DISPLAYMATRIX"):
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        orientation = Orientation(True, c < 0, b < 0) if abs(b) > abs(a) else Orientation(False, a < 0, d < 0)
    shape = frame.height, max(1, round(frame.width * pixel_aspect))
    return Layout(shape[::-1] if orientation.transposed else shape, orientation)


def tagged_layout(plain: Layout, frame: av.VideoFrame, extras: dict[bytes, bytes], xml: str) -> Layout | None:
    """What the metadata says, if there is any. `extras` are an MP4 track's boxes; `xml` is Matroska's V1 tag.

    V2 wins over V1. The projection may be MESH or FISHEYE, which cannot be read.
    """
    xml = xml or extras.get(SPHERICAL_V1, b"").decode(errors="replace")
    packed = replace(plain, stereo=_stereo(frame, extras, xml))
    sphere = frame.side_data.get("SPHERICAL")
    # FFmpeg reports an MP4's V1 box as if it were V2, but without its cropped area.
    has_v2 = b"sv3d" in extras if SPHERICAL_V1 in extras else sphere is not None
    if not has_v2 and _v1_field(xml, "ProjectionType") == "equirectangular":
        layout = replace(packed, projection="equirectangular", bounds=_v1_bounds(xml))
    elif b"mshp" in extras:
        layout = replace(packed, projection=MESH)
    elif sphere:
        layout = _v2_layout(packed, bytes(sphere))
    else:
        return None if packed.stereo == "mono" else packed
    left, top, right, bottom = layout.bounds
    return layout if min(1 - left - right, 1 - top - bottom, *layout.face_fill) >= _LEAST_SHARE else None


def spherical_boxes(layout: Layout) -> bytes:
    """The V2 boxes that describe the layout, as far as V2 has words for it. It has none for bottom-top stereo."""
    modes = {name: number for number, name in _ST3D.items()}
    st3d = box(b"st3d", _FULL, bytes([modes.get(layout.stereo, modes["top-bottom"])]))
    if layout.projection == "equirectangular" and min(layout.bounds) >= 0:
        left, top, right, bottom = (round(share * _BOUND_UNIT) for share in layout.bounds)
        mapping = box(b"equi", _FULL, struct.pack(">4I", top, bottom, left, right))
    elif layout.projection == "cubemap":
        mapping = box(b"cbmp", _FULL, struct.pack(">2I", 0, round(layout.padding_px)))
    else:
        return b"" if layout.stereo == "mono" else st3d
    pose = box(b"prhd", _FULL, struct.pack(">3i", *(round(_DEGREE * angle) for angle in layout.pose)))
    return st3d + box(b"sv3d", box(b"svhd", _FULL, b"gazecast\0"), box(b"proj", pose, mapping))


def _stereo(frame: av.VideoFrame, extras: dict[bytes, bytes], xml: str) -> str:
    st3d = extras.get(b"st3d", b"")[len(_FULL) :]
    if st3d and st3d[0] in _ST3D:  # FFmpeg does not report right-left
        return _ST3D[st3d[0]]
    if packing := frame.side_data.get("STEREO3D"):
        kind, flags = struct.unpack_from("2i", bytes(packing))
        return _SIDE_DATA_STEREO.get((kind, flags & 1), "mono")
    mode = _v1_field(xml, "StereoMode")
    return mode if mode in _ST3D.values() else "mono"


def _v2_layout(packed: Layout, side_data: bytes) -> Layout:
    """From FFmpeg's AVSphericalMapping."""
    kind, yaw, pitch, roll, *edges, padding = struct.unpack_from("4i5I", side_data)
    posed = replace(packed, pose=(yaw / _DEGREE, pitch / _DEGREE, roll / _DEGREE))
    if kind == _CUBEMAP:
        return replace(posed, projection="cubemap", padding_px=padding)
    bounds = {_EQUIRECTANGULAR: WHOLE_SPHERE, _HALF: FRONT_HALF, _BOUNDED: tuple(edge / _BOUND_UNIT for edge in edges)}
    if kind in bounds:
        return replace(posed, projection="equirectangular", bounds=bounds[kind])
    return replace(packed, projection={_RECTILINEAR: "flat", _FISHEYE: FISHEYE}.get(kind, MESH))


def _v1_field(xml: str, name: str) -> str:
    """The lower-case text of an element or attribute. Cameras write XML that a strict parser would refuse."""
    match = re.search(rf"\b{name}\s*(?:>|=\s*[\"'])([^<\"']*)", xml, re.IGNORECASE)
    return match[1].strip().lower() if match else ""


def _v1_bounds(xml: str) -> tuple[float, ...]:
    left, right = _v1_margins(xml, "Width", "Left")
    top, bottom = _v1_margins(xml, "Height", "Top")
    return left, top, right, bottom


def _v1_margins(xml: str, side: str, start: str) -> tuple[float, float]:
    """The shares of the full panorama that lie before and after the cropped area, along one axis."""
    names = f"FullPano{side}Pixels", f"CroppedAreaImage{side}Pixels", f"CroppedArea{start}Pixels"
    digits = (re.match(r"\d{1,9}", _v1_field(xml, name)) for name in names)
    full, cropped, before = (int(match[0]) if match else 0 for match in digits)
    if not 0 < cropped < full:
        return 0.0, 0.0
    before = min(before, full - cropped)
    return before / full, (full - cropped - before) / full
