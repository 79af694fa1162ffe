from pathlib import Path
from typing import Annotated

from typer import Option

import gazecast
from gazecast.cli.options import Audio, Device, Fps, ModelName, Projection, SavedMaps, SoundFile, Source, Stereo
from gazecast.cli.terminal import Terminal


def tiles(
    source: Source,
    out: Annotated[Path, Option(help="The JSON file.")],
    grid: Annotated[str, Option(help="Columns by rows.")] = "8x4",
    segment: Annotated[float, Option(help="A segment's seconds.")] = 1.0,
    viewport: Annotated[str, Option(help="A viewer's degrees, across by down.")] = "100x90",
    ladder: Annotated[str, Option(help="The whole sphere's bitrate at each quality.")] = "4M,10M,25M",
    budget: Annotated[str, Option(help="The most that a segment's tiles may take together.")] = "12M",
    maps: SavedMaps = None,
    model: ModelName = "default",
    audio: Audio = "auto",
    projection: Projection = "auto",
    stereo: Stereo = "auto",
    sound: SoundFile = None,
    fps: Fps = None,
    device: Device = "cpu",
) -> None:
    """Choose a bitrate for each tile and segment of a 360 stream."""
    from gazecast.jobs.maps import is_result, opened

    with Terminal() as terminal:
        clip, saved = (
            (source, None)
            if is_result(source) and not maps
            else opened(
                source, maps, audio=audio, projection=projection, stereo=stereo, sound=sound, fps=fps, device=device
            )
        )
        gazecast.tiles(
            clip, out, grid=grid, segment_s=segment, viewport=viewport, ladder=ladder, budget=budget, maps=saved,
            model=model, reporter=terminal,
        )  # fmt: skip
