"""People around a 360 camera, all talking and one heard, as a data set with made-up gaze."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import wavfile

from gazecast.geometry import Array, Direction
from gazecast.media import Layout, open_clip
from gazecast.media.encoding.sound import OUTPUT_RATE_HZ
from gazecast.media.encoding.writing import write_video
from gazecast.synthetic.pictures import Wall
from gazecast.synthetic.talking_heads import FPS, TalkingHead
from gazecast.tables import write_csv

SECONDS, _SHAPE = 2, (480, 960)
_OBSERVERS, _ON_HEARD, _ON_OTHERS = 40, 0.62, 0.22  # the rest look anywhere near the horizon
_SCATTER_DEG, _HORIZON_DEG = 3.5, 14  # the deviation of gaze around a person, and around the horizon
_DIFFUSE_GAINS = np.sqrt([[1.0], [1 / 3], [1 / 3], [1 / 3]])  # of AmbiX channels


def stage_tables(folder: Path, splits: Mapping[str, tuple[Sequence[Path], Sequence[Path], int]]) -> None:
    """For each split: clips of single people, panoramas, and how many rooms to make.

    Two seats mirror each other left to right, which no power spectrum can tell apart; outside the test split there is
    a third. A room's scenes share one video, and differ in who is heard. seats.csv says where everybody sits.
    """
    (folder / "media").mkdir(parents=True)
    index, fixations, seating = [], [], []
    for number, (split, (talkers, panoramas, rooms)) in enumerate(splits.items()):
        heads = [TalkingHead.read(path, 96) for path in talkers]
        for room in range(rooms):
            random = np.random.default_rng([number, room])
            azimuth, elevation = random.uniform(35, 125), random.normal(0, 8)
            seats = [Direction(azimuth, elevation), Direction(-azimuth, elevation)]
            seats += [Direction(0 if azimuth > 80 else 180, random.normal(0, 8))] * (split != "test")
            cast = [heads[who] for who in np.resize(random.permutation(len(heads)), len(seats))]
            video = f"media/{split}{room}.mp4"
            _film(folder / video, panoramas[room % len(panoramas)], cast, seats, random)
            for heard, (head, seat) in enumerate(zip(cast, seats, strict=True)):
                name = f"{split}{room}-{heard}"
                sound = f"media/{name}.wav"
                wavfile.write(folder / sound, OUTPUT_RATE_HZ, _voice(head, seat, random).T)
                index.append((name, split, *_SHAPE[::-1], SECONDS, "equirectangular", "anywhere", video, sound))
                gaze = _gaze(seats, heard, random) * _SHAPE[::-1]
                fixations += [
                    (name, observer, 0, 1000 * SECONDS, *point) for observer, point in enumerate(gaze.round(1))
                ]
                seating += [(name, *each, each == seat) for each in seats]
    for file, rows, columns in (
        ("index.csv", index, "media split width height end_s projection start path sound"),
        ("fixations.csv", fixations, "media observer start_ms duration_ms x y"),
        ("seats.csv", seating, "media azimuth_deg elevation_deg heard"),
    ):
        write_csv(pd.DataFrame(rows, columns=columns.split()), folder / file)


def _film(
    path: Path, panorama: Path, cast: list[TalkingHead], seats: list[Direction], random: np.random.Generator
) -> None:
    room = next(open_clip(panorama, projection="360").pictures(1))[1].rgb(_SHAPE)
    room, walls = np.roll(room, random.integers(_SHAPE[1]), axis=1), [Wall(_SHAPE, seat) for seat in seats]

    def frame(number: int) -> Array:
        for wall, head in zip(walls, cast, strict=True):
            wall.hang(room, head.pictures[number])
        return room.copy()

    frames = ((number / FPS, frame(number)) for number in range(SECONDS * FPS))
    write_video(path, frames, layout=Layout(_SHAPE, projection="equirectangular"), fps=FPS)


def _voice(head: TalkingHead, seat: Direction, random: np.random.Generator) -> Array:
    """AmbiX in a noisy room, from the middle of a phrase."""
    x, y, z = seat.vector
    count = SECONDS * OUTPUT_RATE_HZ
    voice = np.roll(head.voice, -np.argmax(head.voiced) * OUTPUT_RATE_HZ // FPS)[:count]
    noise = random.normal(0, random.uniform(0, 0.02), (4, count)) * _DIFFUSE_GAINS
    return (np.outer([1, y, z, x], voice) + noise).astype(np.float32)


def _gaze(seats: list[Direction], heard: int, random: np.random.Generator) -> Array:
    """A point for each observer."""
    shares = np.where(np.arange(len(seats)) == heard, _ON_HEARD, _ON_OTHERS / (len(seats) - 1))
    points = []
    for chosen in random.choice(len(seats) + 1, _OBSERVERS, p=[*shares, 1 - shares.sum()]):
        if chosen < len(seats):
            aim = Direction(*random.normal(seats[chosen], _SCATTER_DEG))
        else:
            aim = Direction(random.uniform(-180, 180), random.normal(0, _HORIZON_DEG))
        points.append(aim.point)
    return np.array(points).clip(0, 1)
