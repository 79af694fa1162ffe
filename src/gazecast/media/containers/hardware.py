"""Decoding on a GPU where that works, and in software where it does not."""

import logging
from pathlib import Path
from typing import Any

import av
from av.codec.hwaccel import HWAccel, hwdevices_available
from av.container import InputContainer

logger = logging.getLogger(__name__)
_DECODERS = {"cuda": "cuda", "coreml": "videotoolbox", "directml": "d3d11va"}


def open_on_device(path: Path, device: str, **arguments: Any) -> InputContainer:
    """`av.open`, with the device's decoder if it starts. A codec that the hardware lacks is decoded in software."""
    decoder = _DECODERS.get(device)
    if decoder not in hwdevices_available():  # which lists what FFmpeg was built with, not what this machine has
        return av.open(path, "r", **arguments)
    try:
        return av.open(path, "r", hwaccel=HWAccel(decoder), **arguments)
    except (av.FFmpegError, OSError, RuntimeError, NotImplementedError) as error:
        container = av.open(path, "r", **arguments)  # raises if the fault is the file's
        logger.info(
            "The %s video decoder did not start (%s), so the CPU decodes.", decoder, getattr(error, "strerror", error)
        )
        return container
