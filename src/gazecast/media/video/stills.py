"""Still pictures, through Pillow, as an image viewer shows them: upright, in sRGB and with square pixels."""

from contextlib import suppress
from functools import cache, lru_cache
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import av
import numpy as np

from gazecast.errors import InputError
from gazecast.files import stamp
from gazecast.geometry import Array, Shape
from gazecast.media.containers.demuxing import (
    MAX_PIXELS,
    check_size,
    damaged,
    is_still,
    open_container,
    picture_stream,
)
from gazecast.media.containers.truncation import check_whole
from gazecast.media.spherical.layout import Orientation
from gazecast.media.video.decoding import first_frame

if TYPE_CHECKING:
    from PIL.Image import Image

# Others that Pillow knows are no pictures, or run another program.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "PPM", "AVIF", "HEIF", "JPEG2000", "PSD", "QOI", "GIF", "TGA")
_ORIENTATION_TAG, _SUBFILE_TYPE_TAG = 274, 254
_ORIENTATIONS = {
    2: Orientation(mirrored=True),
    3: Orientation(mirrored=True, flipped=True),
    4: Orientation(flipped=True),
    5: Orientation(transposed=True),
    6: Orientation(transposed=True, mirrored=True),
    7: Orientation(transposed=True, mirrored=True, flipped=True),
    8: Orientation(transposed=True, flipped=True),
}
_PREVIEW_OR_MASK = 0b101  # bits of TIFF's NewSubfileType
_PAGED_SUFFIXES = (".tif", ".tiff", ".heic", ".heif", ".hif")
_MOST_PAGES = 10_000  # that are counted


class Still(NamedTuple):
    frame: av.VideoFrame
    pixel_aspect: float = 1.0
    shape: Shape | None = None  # of the whole picture, where Pillow read it: the frame may be a preview
    xmp: bytes = b""


def is_motionless(path: Path) -> bool:
    """Whether Pillow knows it as a picture that does not move. The further pictures of MPO and TIFF are no frames."""
    from PIL.Image import UnidentifiedImageError

    try:
        with _open(path) as image:
            return not (image.format in ("PNG", "WEBP", "AVIF", "GIF") and getattr(image, "is_animated", False))
    except UnidentifiedImageError:
        return False
    except Exception:  # reading the picture names what is wrong with it
        return True


def count_pages(path: Path) -> int:
    """Of a TIFF document or a HEIF collection; 1 for any other file."""
    return len(_pages(path, stamp(path, strict=True))) if path.suffix.lower() in _PAGED_SUFFIXES else 1


def read_still(path: Path, preview: Shape | None = None, page: int = 1) -> Still:
    """Page 1 is the file's main picture. With `preview`, any size from that one up, if it is quicker to read."""
    from PIL.Image import DecompressionBombError, UnidentifiedImageError

    try:
        with _open(path) as image:
            if page > 1:
                image.seek(_pages(path, stamp(path, strict=True))[page - 1])
            check_size(path, *image.size)
            if image.format == "HEIF":  # its decoder leaves missing tiles black
                check_whole(path, "mov")
            return _decode(image, preview)
    except (UnidentifiedImageError, FileNotFoundError, PermissionError):
        return _read_with_ffmpeg(path)
    except DecompressionBombError as error:
        raise InputError(f"{path} is too large; the limit is {MAX_PIXELS} pixels.") from error
    except (InputError, MemoryError):
        raise
    except Exception as error:  # a damaged file can raise nearly anything
        raise damaged(path, " ".join(str(error).split()) or "it cannot be decoded") from error


def _read_with_ffmpeg(path: Path) -> Still:
    """For what Pillow lacks, such as OpenEXR, DPX and colour TIFF in floating point."""
    with open_container(path) as container:
        stream = picture_stream(container)
        if stream is None or stream.cctx is None:
            raise InputError(f"{path} holds no picture that can be decoded. Export it as JPEG or PNG.")
        if is_still(container) and container.format.name.startswith("mov"):  # FFmpeg would give one tile
            raise damaged(path, "its picture cannot be decoded")
        frame = first_frame(path, container, stream)
        return Still(frame, float(stream.sample_aspect_ratio or 1))


def _open(path: Path) -> "Image":
    import PIL.Image

    _set_up_pillow()
    return PIL.Image.open(path, formats=_FORMATS)


@cache
def _set_up_pillow() -> None:
    import PIL.Image
    import pillow_heif

    pillow_heif.register_heif_opener(depth_images=False, aux_images=False)
    if PIL.Image.MAX_IMAGE_PIXELS:  # its own limit is below the panoramas and 200-megapixel photos that users bring
        PIL.Image.MAX_IMAGE_PIXELS = max(PIL.Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def _decode(image: "Image", preview: Shape | None) -> Still:
    width, height = image.size
    if preview:
        image.draft(None, (preview[1], preview[0]))
    image.load()  # which turns TIFF and HEIF upright, and clears their tag
    orientation = _ORIENTATIONS.get(image.getexif().get(_ORIENTATION_TAG, 1), Orientation())
    pixels = np.ascontiguousarray(orientation.apply(_srgb(image)))
    frame = av.VideoFrame.from_ndarray(pixels, format="rgba" if pixels.shape[2] == 4 else "rgb24")
    if curve := image.info.get("nclx_profile", {}).get("transfer_characteristics"):
        frame.color_trc = curve
    across_dpi, down_dpi = image.info.get("dpi", (1, 1))
    pixel_aspect = float(down_dpi / across_dpi) if across_dpi > 1 and down_dpi > 1 else 1.0
    if orientation.transposed:
        width, height, pixel_aspect = height, width, 1 / pixel_aspect
    xmp = image.info.get("xmp")
    return Still(frame, pixel_aspect, (height, width), xmp if isinstance(xmp, bytes) else b"")


def _srgb(image: "Image") -> Array:
    """(height, width, 3), or 4 with alpha, in 8 bits."""
    if image.mode.startswith(("I", "F")):
        return np.dstack([_eight_bits(np.asarray(image))] * 3)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if profile := image.info.get("icc_profile"):
        image = _colour_managed(image, profile, mode)
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _eight_bits(grey: Array) -> Array:
    """White is 65535 for integers and 1 for floats, or the brightest value where that is higher."""
    values = np.nan_to_num(grey.astype(np.float32), posinf=0).clip(0)
    white = max(values.max(), 1 if grey.dtype.kind == "f" else 65535)
    return np.round(values * (255 / white)).astype(np.uint8)


def _colour_managed(image: "Image", profile: bytes, mode: str) -> "Image":
    """From its ICC profile to sRGB. Viewers ignore a profile that is broken or does not fit the picture."""
    from PIL import ImageCms

    with suppress(ImageCms.PyCMSError, OSError):
        source = ImageCms.ImageCmsProfile(BytesIO(profile))
        if image.mode in (mode, "CMYK") and not ImageCms.getProfileDescription(source).startswith("sRGB"):
            return ImageCms.profileToProfile(image, source, ImageCms.createProfile("sRGB"), outputMode=mode) or image
    return image


@lru_cache(maxsize=16)
def _pages(path: Path, state: str) -> list[int]:
    """Each page's number among the file's pictures. `state` only makes the cache forget a file that has changed."""
    numbers = [0]
    # EOFError follows the last page, and the first is good whatever follows it.
    with suppress(Exception), _open(path) as image:
        if image.format == "HEIF":
            main = image.tell()
            return [main, *(number for number in range(getattr(image, "n_frames", 1)) if number != main)]
        for number in range(1, _MOST_PAGES if image.format == "TIFF" else 1):
            image.seek(number)
            if not image.getexif().get(_SUBFILE_TYPE_TAG, 0) & _PREVIEW_OR_MASK:
                numbers.append(number)
    return numbers
