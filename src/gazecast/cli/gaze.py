from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gazecast
from gazecast.cli.options import Projection
from gazecast.cli.terminal import Terminal
from gazecast.sizes import numbers


def gaze(
    logs: Annotated[list[Path], Argument(help="Eye-tracker or head-tracker logs, or folders of them.")],
    out: Annotated[Path, Option(help="The folder of the data set to make, or to add to.")],
    media: Annotated[Path | None, Option(help="The video or picture that was watched, or a folder of them.")] = None,
    maps: Annotated[bool, Option("--maps", help="Also write fixation and density maps for each frame.")] = False,
    overlay: Annotated[bool, Option("--overlay", help="Also draw the gaze over the media.")] = False,
    format: Annotated[str, Option(help="The log format, where its header is not enough.")] = "auto",
    columns: Annotated[str | None, Option(help="The columns of any other table, as in time=t,x=gx,y=-gy.")] = None,
    time_unit: Annotated[str, Option(help="auto, s, ms, us, ns or frames.")] = "auto",
    angles: Annotated[str, Option(help="auto, degrees or radians.")] = "auto",
    screen: Annotated[
        str | None, Option(metavar="WxH", help="The screen's pixels, if the log counts in those.")
    ] = None,
    picture: Annotated[str | None, Option(metavar="X,Y,W,H", help="Its place on the screen [default: fitted].")] = None,
    screen_cm: Annotated[float | None, Option(help="The screen's width.")] = None,
    distance_cm: Annotated[float | None, Option(help="From the eyes to the screen.")] = None,
    size: Annotated[str | None, Option(metavar="WxH", help="The picture's pixels, without --media.")] = None,
    projection: Projection = "auto",
    fps: Annotated[float | None, Option(help="The frame rate, for times in frames or a folder of frames.")] = None,
    offset: Annotated[float, Option(help="Seconds to add to every time.")] = 0.0,
    turn: Annotated[float, Option(help="Degrees to add to every longitude.")] = 0.0,
    method: Annotated[str, Option(help="How to find fixations: auto, velocity, cluster or samples.")] = "auto",
    threshold: Annotated[float | None, Option(help="Degrees a second for velocity; degrees for cluster.")] = None,
    condition: Annotated[str, Option(help="The listening condition of these logs, such as mute or ambix.")] = "",
    group: Annotated[str, Option(help="The group of these observers.")] = "",
) -> None:
    """Turn logs into fixations and ground truth."""
    pixels, sides = (numbers(text, 2, "1920x1080") if text else None for text in (screen, size))
    view = gazecast.Screen(pixels, screen_cm, distance_cm, numbers(picture, 4, "0,45,1440,810") if picture else None)
    whole = tuple(map(round, sides)) if sides else None
    setup = gazecast.Setup(view, whole, projection, fps, offset, turn, method, threshold, condition, group)
    with Terminal() as terminal:
        gazecast.prepare_gaze(
            logs, out, media=media, setup=setup, format=format, columns=columns, time_unit=time_unit, angles=angles,
            maps=maps, overlay=overlay, reporter=terminal,
        )  # fmt: skip
