from pathlib import Path
from typing import Annotated

from typer import Option

import gazecast
from gazecast.cli.options import Audio, Device, Fps, ModelName, Projection, SavedMaps, SoundFile, Source, Stereo
from gazecast.cli.terminal import Terminal


def encode(
    source: Source,
    out: Annotated[Path, Option(help="The .mp4, .mov or .mkv file.")],
    bitrate: Annotated[str | None, Option(help="The picture's average, as in 600k or 2.5M.")] = None,
    crf: Annotated[
        float | None, Option(help="Constant quality instead, from 1 to 51 [default: the encoder's].")
    ] = None,
    codec: Annotated[str, Option(help="h264 or hevc.")] = "h264",
    preset: Annotated[str, Option(help="The encoder's, from ultrafast to veryslow.")] = "medium",
    strength: Annotated[float, Option(help="How far bits follow the gaze, from 0 (the plain encoder) to 3.")] = 1.0,
    maps: SavedMaps = None,
    model: ModelName = "default",
    audio: Audio = "auto",
    projection: Projection = "auto",
    stereo: Stereo = "auto",
    sound: SoundFile = None,
    fps: Fps = None,
    device: Device = "cpu",
) -> None:
    """Encode a video with more bits where people look."""
    from gazecast.jobs.maps import opened

    with Terminal() as terminal:
        clip, saved = opened(
            source, maps, audio=audio, projection=projection, stereo=stereo, sound=sound, fps=fps, device=device
        )
        gazecast.encode(
            clip, out, bitrate=bitrate, crf=crf, codec=codec, preset=preset, strength=strength, maps=saved, model=model,
            reporter=terminal,
        )  # fmt: skip
