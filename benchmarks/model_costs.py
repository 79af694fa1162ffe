"""python benchmarks/model_costs.py DATA: each classical model's time at 640×360 on one core, in network passes."""

import os
import sys
import time
from functools import partial
from pathlib import Path

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # before any library counts the cores

import av
import numpy as np

import gazecast
from gazecast.media import Layout, Picture
from gazecast.models.classical.frame_input import FrameInput, stretched_density
from gazecast.models.entries import CLASSICAL
from gazecast.perception.runtime import WEIGHTS, session

LAYOUT = Layout((360, 640))


def milliseconds(call, items):
    call(items[0])
    times = []
    for item in items:
        start = time.perf_counter()
        call(item)
        times.append(time.perf_counter() - start)
    return 1000 * np.median(times)


def mapped(name, frame):
    frame_input = FrameInput(Picture(frame, LAYOUT), LAYOUT.surface)
    return stretched_density(gazecast.models.function_of(name)(frame_input), LAYOUT.surface)


if __name__ == "__main__":
    photos = gazecast.open_dataset(Path(sys.argv[1]) / "photos").split("val").stimuli[:30]
    pictures = [next(photo.clip.pictures(1))[1] for photo in photos]
    frames = [av.VideoFrame.from_ndarray(each.rgb(LAYOUT.shape)).reformat(format="yuv420p") for each in pictures]
    canvases = [{"image": picture.rgb(LAYOUT.surface.canvas.shape)[None]} for picture in pictures]
    one_pass = milliseconds(partial(session(WEIGHTS / "appearance.onnx").run, None), canvases)
    print(f"One pass of the network: {one_pass:.1f} ms\n\n| Model | ms | Passes |\n|:--|--:|--:|")
    for entry in CLASSICAL:
        cost = milliseconds(partial(mapped, entry.name), frames)
        print(f"| `{entry.name}` | {cost:.1f} | {cost / one_pass:.2f} |")
