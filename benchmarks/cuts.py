"""python benchmarks/cuts.py DATA [SPLIT]: finding shot boundaries, against PySceneDetect's detectors at their defaults.

Clips of `footage` and `sequences` are joined by cuts, jump cuts, fades and dissolves. Flashes and whip pans are added
within shots, and some films are dark or letterboxed. gazecast's thresholds were chosen on the films of the split
"train"; the figures to report are those of "val". Needs `pip install --no-deps scenedetect platformdirs`.
"""

import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd
from scenedetect import FrameTimecode, detectors

import gazecast
from gazecast.perception.shots import CutDetector

FPS, SHAPE = 25, (144, 256)  # PySceneDetect shrinks frames to this width itself
SOURCE_S = 7
TOLERANCE_S = 0.2
KINDS = {"cut": 0.4, "jump cut": 0.2, "fade": 0.2, "dissolve": 0.2}
LOOKS = ("plain", "plain", "plain", "dark", "letterboxed", "plain")  # one film each
SHOTS = 40  # in a film
VISIBLE_JUMP = 5  # mean grey levels; a jump cut in a scene where nothing has moved cannot be seen
PEERS = ("AdaptiveDetector", "ContentDetector", "HashDetector", "HistogramDetector", "ThresholdDetector")
CACHE = Path("runs/cuts")


class Boundary(NamedTuple):
    kind: str
    first: int  # frames
    last: int


def sources(data, split):
    """The first seconds of each clip. Slides are left out, since they hold boundaries of their own."""
    CACHE.mkdir(parents=True, exist_ok=True)
    found = []
    for stimulus in (
        each for name in ("footage", "sequences") for each in gazecast.open_dataset(data / name).split(split)
    ):
        if stimulus.name.startswith("Slide") or stimulus.clip.duration_s < 5:
            continue
        if not (path := CACHE / f"{stimulus.name}.npy").exists():
            frames = []
            for time, picture in stimulus.clip.pictures(FPS):
                if time > SOURCE_S:
                    break
                image = picture.rgb(SHAPE)
                frames += [image] * (int(time * FPS + 1.01) - len(frames))
            np.save(path, frames)
        found.append(np.load(path))
    return found


def disturbed(shot, random):
    """With a flash or a whip pan in its middle, now and then."""
    shot, middle, draw = shot.astype(np.float32), len(shot) // 2, random.random()
    if draw < 0.3:
        light = random.uniform(1.3, 3) * shot[middle : middle + random.integers(1, 4)] + random.choice([0, 30, 80, 255])
        shot[middle : middle + len(light)] = light.clip(0, 255)
    elif draw < 0.45:
        shifts = random.uniform(40, 120) / (1 + np.exp((middle - np.arange(len(shot))) / 1.5))
        for frame, shift in zip(shot, shifts, strict=True):
            frame[:] = cv2.warpAffine(frame, np.array([[1.5, 0, -shift], [0, 1.5, -36]]), SHAPE[::-1])
    return shot


def film(clips, look, random):
    """The frames, and the boundaries between the shots."""
    frames, boundaries, number, end = [], [], -1, 0
    for _ in range(SHOTS):
        kind, length = random.choice(list(KINDS), p=list(KINDS.values())), int(random.integers(45, 65))
        start = end + int(random.integers(20, 50))
        if kind == "jump cut" and not (
            frames
            and start + length <= len(clips[number])
            and cv2.absdiff(clips[number][end - 1], clips[number][start]).mean() > VISIBLE_JUMP
        ):
            kind = "cut"
        if kind != "jump cut":
            number, start = (number + random.integers(1, len(clips))) % len(clips), int(random.integers(0, 15))
        end = start + length
        shot, steps, count = disturbed(clips[number][start:end], random), int(random.integers(8, 22)), len(frames)
        rise = (np.arange(steps, dtype=np.float32)[:, None, None, None] + 0.5) / steps
        if frames and kind == "dissolve":
            shot[:steps] = rise * shot[:steps] + (1 - rise) * frames[-steps:]
            del frames[-steps:]
            boundaries.append(Boundary(kind, count - steps, count))
        elif frames and kind == "fade":
            frames[-steps:] = ((1 - rise) * frames[-steps:]).astype(np.uint8)
            frames += [np.zeros_like(frames[0])] * random.integers(0, 8)
            shot[:steps] *= rise
            boundaries.append(Boundary(kind, count - steps, len(frames) + steps))
        elif frames:
            boundaries.append(Boundary(kind, count, count))
        frames += list(shot.astype(np.uint8))
    return [graded(frame, look) for frame in frames], boundaries


def graded(frame, look):
    if look == "dark":
        return frame // 4
    if look == "letterboxed":
        return cv2.copyMakeBorder(frame[20:-20], 20, 20, 0, 0, cv2.BORDER_CONSTANT, value=0)
    return frame


def ours(frames, step):
    detector = CutDetector()
    numbers = range(0, len(frames), step)
    return [n for n in numbers if detector.is_cut(n / FPS, cv2.cvtColor(frames[n], cv2.COLOR_RGB2GRAY))]


def peer(name, frames):
    detector, found = getattr(detectors, name)(), []
    for number, frame in enumerate(frames):
        found += detector.process_frame(FrameTimecode(number, float(FPS)), cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
    return [cut.frame_num for cut in found]


def tally(found, boundaries):
    """Each boundary takes one detection; all others are false."""
    counts, left, slack = Counter(), list(found), TOLERANCE_S * FPS
    for kind, first, last in boundaries:
        counts[f"all {kind}"] += 1
        if matches := [number for number in left if first - slack <= number <= last + slack]:
            left.remove(matches[0])
            counts[kind] += 1
    counts["false"] = len(left)
    return counts


def scores(counts):
    hits, total = (sum(counts[prefix + kind] for kind in KINDS) for prefix in ("", "all "))
    return {
        "F1": 2 * hits / (total + hits + counts["false"]),
        "precision": hits / max(1, hits + counts["false"]),
        "recall": hits / total,
        **{f"{kind} ({counts[f'all {kind}']})": counts[kind] / counts[f"all {kind}"] for kind in KINDS},
    }


def main(data, split="val"):
    clips, random, counts = sources(Path(data), split), np.random.default_rng(0), {}
    for look in LOOKS:
        frames, boundaries = film(clips, look, random)
        found = {"gazecast": ours(frames, 1), "gazecast, every second frame": ours(frames, 2)}
        found |= {name: peer(name, frames) for name in PEERS}
        for name, numbers in found.items():
            counts.setdefault(name, Counter()).update(tally(numbers, boundaries))
    print(pd.DataFrame({name: scores(each) for name, each in counts.items()}).T.round(2).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
