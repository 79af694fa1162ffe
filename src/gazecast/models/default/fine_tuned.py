"""The file of a fine-tuned default model: its appearance network as ONNX, with its cue weights as metadata."""

import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from gazecast.files import stamp
from gazecast.models.default.weights import FILE
from gazecast.models.onnx import metadata_of
from gazecast.perception.appearance import NETWORK
from gazecast.perception.runtime import WEIGHTS

METADATA_KEY = "gazecast.cue_weights"


def is_fine_tuned(path: Path) -> bool:
    """Whether `gazecast train` wrote this ONNX file."""
    return METADATA_KEY in metadata_of(path)


def weights_folder(network: Path) -> Path:
    """A folder like that of the shipped weights, with this network and any cue weights of its own in their places.

    It lasts as long as the process.
    """
    return Path(_unpacked(network.resolve(), stamp(network)).name)


@cache
def _unpacked(network: Path, state: str) -> TemporaryDirectory[str]:
    folder = TemporaryDirectory(prefix="gazecast-")
    for shipped in WEIGHTS.iterdir():
        if shipped.is_file() and shipped.suffix != ".safetensors":
            shutil.copyfile(network if shipped.name == NETWORK else shipped, Path(folder.name, shipped.name))
    if is_fine_tuned(network):
        Path(folder.name, FILE).write_text(metadata_of(network)[METADATA_KEY], "utf-8")
    return folder
