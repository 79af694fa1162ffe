"""An exported network as a model. Its graph says what it takes; options say what a graph cannot."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

import cv2
import msgspec
import numpy as np

from gazecast.devices import usable_cores
from gazecast.errors import GazecastError, InputError, UsageError
from gazecast.files import stamp
from gazecast.geometry import Array, Image, Map, Shape, Surface
from gazecast.media import Clip
from gazecast.models.foreign import FunctionModel
from gazecast.perception.features import MAP_RATE_HZ
from gazecast.perception.runtime import new_session
from gazecast.saliency import Estimate
from gazecast.saliency.scales import Scale
from gazecast.sizes import pair

_log = logging.getLogger(__name__)

# The mean and the deviation of each RGB channel, in levels from 0 to 255.
_PIXELS = {
    "unit": (0, 255),
    "signed": (127.5, 127.5),
    "levels": (0, 1),
    "imagenet": ((123.675, 116.28, 103.53), (58.395, 57.12, 57.375)),
    "caffe": ((123.68, 116.779, 103.939), 1),
}
_TYPES = {"tensor(uint8)": "u1", "tensor(float16)": "f2", "tensor(float)": "f4", "tensor(double)": "f8"}
# The orders of axes that are tried, the commonest first: batch, time, channels, height and width.
_LAYOUTS = ("nchw", "nhwc", "ncthw", "ntchw", "nthwc", "chw", "hwc")
_LONGEST_SIDE = 8192


class OnnxOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """As docs/extending.md describes them."""

    pixels: Literal["auto", "unit", "signed", "levels", "imagenet", "caffe"] = "auto"
    channels: Literal["rgb", "bgr"] = "rgb"
    scale: Scale | Literal["auto"] = "auto"
    size: str = ""
    frames: Annotated[int, msgspec.Meta(ge=1, le=256)] = 1
    layout: str = ""
    output: str = ""
    rate: Annotated[float, msgspec.Meta(gt=0, le=1000)] = MAP_RATE_HZ


@dataclass(frozen=True)
class OnnxModel:
    path: Path
    options: OnnxOptions

    @classmethod
    def load(cls, path: Path, settings: Mapping[str, str]) -> "OnnxModel":
        """The settings, as typed after the file's name, come before those in the file's own metadata."""
        names = OnnxOptions.__struct_fields__
        metadata = metadata_of(path)
        stored = {name: metadata[f"gazecast.{name}"] for name in names if f"gazecast.{name}" in metadata}
        texts = {name: text if name == "output" else text.lower() for name, text in {**stored, **settings}.items()}
        try:
            model = cls(path, msgspec.convert(texts, OnnxOptions, strict=False))
        except msgspec.ValidationError as error:
            raise UsageError(f"{path} cannot take these options: {error}. It has {', '.join(names)}.") from error
        if _Network(model, "cpu").dtype.kind == "f" and model.options.pixels == "auto":
            _log.info(
                "%s gets RGB from 0 to 1. If it was trained otherwise, add an option as in :pixels=imagenet.", path
            )
        return model

    def estimates(self, clip: Clip) -> Iterator[Estimate]:
        network, options = _Network(self, clip.device), self.options
        shape = network.picture_shape(clip.surface)
        model = FunctionModel(network.run, self.path.name, None, shape, network.frames, options.rate, options.scale)
        return model.estimates(clip)


def metadata_of(path: Path) -> dict[str, str]:
    """The texts that the file carries beside its graph."""
    return _session(path).get_modelmeta().custom_metadata_map


def _session(path: Path, device: str = "cpu") -> Any:
    return _unchanged_session(path, stamp(path), device)


@lru_cache(maxsize=2)
def _unchanged_session(path: Path, state: str, device: str) -> Any:
    """A file that was exported again under its name is loaded again."""
    try:
        return new_session(path, usable_cores(), device)
    except GazecastError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no other base
        raise InputError(f"{path} is not a network that ONNX Runtime can load: {error}") from error


class _Network:
    """A session, with what its graph says of its input."""

    def __init__(self, model: OnnxModel, device: str) -> None:
        self._path, self._options = model.path, model.options
        self._session = _session(model.path, device)
        inputs, outputs = self._session.get_inputs(), [output.name for output in self._session.get_outputs()]
        if len(inputs) != 1 or inputs[0].type not in _TYPES:
            found = ", ".join(f"{each.name} ({each.type})" for each in inputs)
            raise InputError(
                f"{model.path} must take pictures as its one input, but takes {found}. "
                "Export it with the others built in, or call it from a function given to models.from_frames."
            )
        self._input, self.dtype = inputs[0].name, np.dtype(_TYPES[inputs[0].type])
        self._output = model.options.output or outputs[0]
        if self._output not in outputs:
            raise UsageError(f"{model.path} has no output called {self._output}. Choose from: {', '.join(outputs)}.")
        self._axes = self._axes_of([size if isinstance(size, int) and size > 0 else None for size in inputs[0].shape])
        self.frames = self._axes.get("t") or (model.options.frames if "t" in self._axes else 1)

    def _axes_of(self, sizes: list[int | None]) -> dict[str, int | None]:
        """Each axis's size by its letter, in the graph's order; None where the graph leaves it open."""
        asked = self._options.layout
        if asked and (asked not in _LAYOUTS or len(asked) != len(sizes)):
            raise UsageError(f"The layout {asked} does not fit the {len(sizes)} axes that {self._path} takes.")
        layouts = [asked] if asked else [layout for layout in _LAYOUTS if len(layout) == len(sizes)]
        candidates = [dict(zip(layout, sizes, strict=True)) for layout in layouts]
        for channels in (3, 1, None):
            for axes in candidates:
                if axes["c"] == channels:
                    return axes
        raise InputError(f"{self._path} takes an array of shape {sizes}, in which no axis holds 3 colours or 1.")

    def picture_shape(self, surface: Surface) -> Shape:
        """As the graph fixes it, else as asked, else that of our own network."""
        size = self._options.size
        height, width = pair(size, "384x224", 1, _LONGEST_SIDE)[::-1] if size else surface.canvas.picture_shape
        return self._axes["h"] or round(height), self._axes["w"] or round(width)

    def run(self, images: Image) -> Map:
        """The map of the last of the pictures."""
        try:
            [output] = self._session.run([self._output], {self._input: self._tensor(images)})
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise InputError(f"{self._path} failed on pictures of shape {images.shape}: {error}") from error
        maps = np.squeeze(output[0] if self._axes.get("n") not in (None, 1) else output)
        return maps[-1] if maps.ndim == 3 and len(maps) == self.frames else maps

    def _tensor(self, images: Image) -> Array:
        pixels = self._options.pixels
        mean, deviation = _PIXELS[{"u": "levels", "f": "unit"}[self.dtype.kind] if pixels == "auto" else pixels]
        clip = (images.reshape(-1, *images.shape[-3:]) - np.asarray(mean, "f")) / np.asarray(deviation, "f")
        if self._axes["c"] == 1:
            clip = np.stack([cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in clip])[..., None]
        elif self._options.channels == "bgr":
            clip = clip[..., ::-1]
        batch = np.repeat(clip[None], self._axes.get("n") or 1, axis=0)
        return np.ascontiguousarray(np.einsum(f"nthwc->{''.join(self._axes)}", batch), self.dtype)
