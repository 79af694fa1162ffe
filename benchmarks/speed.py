"""python benchmarks/speed.py DATA [WORD...]: the time and memory of every command and its library call.

With words, only the cases whose names hold one of them. The reference is measured in the same run.
"""

import json
import os
import sys
import time
from functools import cache, partial
from pathlib import Path

import inputs
from timing import GAZECAST, ffmpeg, measure

import gazecast

CALLS = {"predict": "predict_files", "speakers": "write_speakers", "gaze": "prepare_gaze", "info": "open_clip"}


def cases(data):
    """By name: how to make the input, the command, its output, and its options."""
    talk, sitar = partial(inputs.conversation, data, 60), partial(inputs.sitar, data)
    photos, short = sorted(data.glob("photos/media/*")), partial(inputs.conversation, data, 20)
    predicted = {
        "4K 360, ambisonics, 20 s": partial(inputs.meeting, data, "4k.mp4", 3840, "30M"),
        "4K without B-frames": partial(inputs.meeting, data, "4k-no-b.mp4", 3840, "30M", "-bf", "0"),
        "8K 360, ambisonics, 20 s": partial(inputs.meeting, data, "8k.mp4", 7680, "100M"),
        **{f"720p conversation, {seconds} s": partial(inputs.conversation, data, seconds) for seconds in (2, 60, 600)},
        "360p 360, H.264, 8 s": partial(sitar, "H.264", 360),
        **{f"4K 360, {codec}, 8 s": partial(sitar, codec, 1920) for codec in ("HEVC", "VP9", "AV1")},
        **{f"720p call of {side**2}, 20 s": partial(inputs.call, data, side) for side in (1, 5)},
        "1 photo": lambda: photos[0],
        **{f"{count} photos": partial(inputs.copies, f"photos-{count}", photos, count) for count in (10, 1000)},
    }
    batch, sphere = lambda: inputs.copies("batch", [short()], 20), partial(sitar, "H.264", 960)
    return {f"predict: {name}": (make, "predict", "out", {}) for name, make in predicted.items()} | {
        "predict: 20 files of 20 s": (batch, "predict", "out", {}),
        "predict: the same on a new local Ray": (batch, "predict", "out", {"ray": "local"}),
        "predict: 720p, 20 s, sidaty": (short, "predict", "out", {"model": "sidaty"}),
        "predict: 720p, 20 s, with overlay": (short, "predict", "out", {"overlay": True}),
        "speakers: 720p, 60 s": (talk, "speakers", "a.csv", {}),
        "encode: 720p, 20 s, strength 0": (short, "encode", "a.mp4", {"strength": 0}),
        "encode: 720p, 20 s": (short, "encode", "a.mp4", {}),
        "reframe: 720p, 20 s": (short, "reframe", "a.mp4", {}),
        "reframe: 2K 360, 8 s": (sphere, "reframe", "a.mp4", {}),
        "roi: 720p, 20 s": (short, "roi", "a.npz", {}),
        "tiles: 2K 360, 8 s": (sphere, "tiles", "a.json", {}),
        "view: 720p, 20 s": (short, "view", "a.html", {}),
        "info: 720p": (short, "info", None, {}),
        **{
            f"gaze: {rows} rows": (partial(inputs.log, rows), "gaze", "out", {"media": short, "check": False})
            for rows in (10**4, 10**6)
        },
        "benchmark: 100 photos": (lambda: data / "photos", "benchmark", "out", {"split": "val"}),
        "aoi: conversations": (lambda: data / "conversations", "aoi", "out", {}),
        "study: conversations": (lambda: data / "conversations", "study", "out", {}),
    }


@cache
def decoding(path):
    return measure(ffmpeg("-i", path, "-f", "null", "-")).seconds if path.suffix in (".mp4", ".mkv") else None


def flag(key, value):
    if isinstance(value, bool):
        return f"--{key}" if value else f"--no-{key}"
    return f"--{key}={value}"


def row(name, make, command, out, options):
    path, options = make(), {key: str(value()) if callable(value) else value for key, value in options.items()}
    options |= {"out": out} if out else {}
    flags = [flag(key, value) for key, value in options.items()]
    typed = measure([GAZECAST, command, path, *flags])
    call = json.dumps([CALLS.get(command, command), [str(path)], options])
    called = measure([sys.executable, Path(__file__).with_name("stages.py").absolute(), call])
    split, base = json.loads(called.output.splitlines()[-1]), decoding(path)
    times = (f"{cost.seconds:.2f}" + (f" ({cost.seconds / base:.2f}×)" if base else "") for cost in (typed, called))
    shares = " / ".join(f"{100 * each / sum(split.values()):.0f}" for each in split.values()) * bool(split["fusion"])
    print(
        f"| {name} | {f'{base:.2f}' if base else ''} | {' | '.join(times)} | {typed.megabytes:.0f} | {shares} |",
        flush=True,
    )
    if command == "speakers":
        # In a process of its own, since a child's peak memory starts at its parent's.
        count = "import gazecast as g, sys; print(len(g.speakers(sys.argv[1])) / g.open_clip(sys.argv[1]).fps.value)"
        face_seconds = float(measure([sys.executable, "-c", count, path]).output)
        print(f"Speaker stage: {1000 * split['speakers'] / face_seconds:.1f} ms a face and second", file=sys.stderr)


def live(path, seconds=10):
    """720p at 30 frames/s, on one core."""
    clip = gazecast.open_clip(path)
    frames = [picture.rgb((720, 1280)) for _, (_, picture) in zip(range(30 * seconds), clip.frames(), strict=False)]
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    predictor, blocks, heard, calls = gazecast.Live(), clip.blocks(), 0.0, []
    for number, frame in enumerate(frames):
        while heard <= number / 30:
            heard, samples = next(blocks)
            predictor.push_sound(heard, samples[0], 16_000)
        start = time.perf_counter()
        predictor.push_frame(number / 30, frame)
        calls.append(time.perf_counter() - start)
    print(
        f"Live: {sum(calls) / seconds:.0%} of one core; the longest call after the first {1000 * max(calls[1:]):.0f} ms"
    )


if __name__ == "__main__":
    folder, words = Path(sys.argv[1]).absolute(), sys.argv[2:] or [""]
    print("| Case | ffmpeg, s | Command, s | Library, s | MB | CPU by stage, % |\n|:--|--:|--:|--:|--:|--:|")
    for name, case in cases(folder).items():
        if any(word in name for word in words):
            row(name, *case)
    print(f"--help: {measure([GAZECAST, '--help']).seconds:.2f} s")
    live(inputs.conversation(folder, 60))
