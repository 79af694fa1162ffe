"""python benchmarks/speed.py DATA: the time of predicting as a multiple of plain decoding, and its memory."""

import os
import sys
import tempfile
import time
from pathlib import Path

from timing import GAZECAST, conversation, ffmpeg, measure, meeting

import gazecast
from gazecast.cues.speaker import People
from gazecast.cues.speech import Speech


def against_decoding(data):
    clips = {
        "4K 360 with ambisonics, 20 s": meeting(data, "4k.mp4", 3840, "30M"),
        "The same without B-frames": meeting(data, "4k-no-b.mp4", 3840, "30M", "-bf", "0"),
        "720p conversation, 60 s": conversation(data),
    }
    print("| Clip | ffmpeg, s | Command | Library | Memory, MB |\n|:--|--:|--:|--:|--:|")
    for name, path in clips.items():
        decoding, _ = measure(ffmpeg("-i", path, "-f", "null", "-"))
        with tempfile.TemporaryDirectory() as out:
            command, memory = measure([*GAZECAST, "predict", path, "--out", out])
        library, _ = measure([sys.executable, "-c", "import gazecast, sys; gazecast.predict(sys.argv[1])", path])
        print(f"| {name} | {decoding:.2f} | {command / decoding:.2f}× | {library / decoding:.2f}× | {memory:.0f} |")


def speaker_stage(path):
    """CPU time in tracking, lips, speech and synchrony."""
    spent = [0.0]

    def timed(method):
        def run(*arguments, **options):
            start = time.thread_time()
            result = method(*arguments, **options)
            spent[0] += time.thread_time() - start
            return result

        return run

    for owner, name in ((People, "watch"), (People, "present"), (Speech, "hear"), (Speech, "presence")):
        setattr(owner, name, timed(getattr(owner, name)))
    face_seconds = len(gazecast.speakers(path)) / gazecast.open_clip(path).fps.value
    print(f"Speaker stage: {1000 * spent[0] / face_seconds:.1f} ms of CPU per face and second")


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
    folder = Path(sys.argv[1])
    against_decoding(folder)
    speaker_stage(conversation(folder))
    live(conversation(folder))
