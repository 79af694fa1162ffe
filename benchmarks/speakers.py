"""python benchmarks/speakers.py DATA [PART...]: the figures of docs/speakers.md.

The parts are conversations, conditions, edits, shares, pairs, wild, grids and cost; all run by default.
"""

import sys
import tempfile
import time
from itertools import pairwise, product
from pathlib import Path
from typing import get_args

import cv2
import numpy as np
import pandas as pd

import gazecast
from gazecast.active_speaker.detector import SpeakerDetector
from gazecast.media import Layout, Sound
from gazecast.media.encoding.sound import OUTPUT_RATE_HZ
from gazecast.media.encoding.writing import write_video
from gazecast.perception.features import perceive
from gazecast.synthetic import beats
from gazecast.synthetic.calls import stage_calls
from gazecast.synthetic.edits import programme, stage_edit
from gazecast.synthetic.sounds import music
from gazecast.synthetic.talking_heads import FPS, TalkingHead

WORK = Path(tempfile.gettempdir(), "gazecast-speakers")
UNSEEN = ("p16", "p17", "p18", "p19")  # of `voices`; no weight was trained or fitted on them, nor on talkers/talk*


def matched(found, annotated):
    """For each annotated face, the row of the found box that holds its centre, or -1; and the found rows compared."""
    times = found["time_s"].to_numpy()
    boxes, rows, compared = found[["x0", "y0", "x1", "y1"]].to_numpy(), [], set()
    for face in annotated.itertuples():
        now = np.flatnonzero(np.abs(times - face.time_s) < 0.01)
        centre = np.array([face.x0 + face.x1, face.y0 + face.y1]) / 2
        inside = now[((boxes[now, :2] <= centre) & (centre <= boxes[now, 2:])).all(axis=1)]
        rows.append(inside[0] if len(inside) else -1)
        compared.update(now)
    return np.array(rows), compared


def accuracy(found, annotated):
    """A face that was not found counts as silent."""
    rows, _ = matched(found, annotated)
    return np.mean(((found["speaking"].to_numpy()[rows] > 0.5) & (rows >= 0)) == annotated["mouth_moving"])


def conversations(data):
    folder = data / "conversations"
    print("| Clip | Recall | Precision | Speaker accuracy | Muted | Marking nobody |\n|:--|--:|--:|--:|--:|--:|")
    lines = {}
    for media, annotated in pd.read_csv(folder / "faces.csv").groupby("media"):
        heard, muted = (gazecast.speakers(folder / "media" / media, audio=audio) for audio in ("auto", "mute"))
        rows, compared = matched(heard, annotated)
        faces = np.mean(rows >= 0), len(set(rows) - {-1}) / len(compared)
        lines[media] = (
            *faces,
            accuracy(heard, annotated),
            accuracy(muted, annotated),
            1 - annotated["mouth_moving"].mean(),
        )
    for name, figures in (*lines.items(), ("mean", np.mean(list(lines.values()), axis=0))):
        print(f"| {name} | " + " | ".join(f"{figure:.3f}" for figure in figures) + " |")


def grid(name, paths, side):
    """A 5×5 call at 720p, of people whom the network never saw. Each picture is a square of that side."""
    tiles, (down, across) = [], ((144 - side) // 2, (256 - side) // 2)
    for path in np.resize(paths, 25):
        picture = next(gazecast.open_clip(path, projection="flat").frames()).picture
        image = picture.rgb([round(side * length / min(picture.layout.shape)) for length in picture.layout.shape])
        square = image[:side, (image.shape[1] - side) // 2 :][:, :side, ::-1]
        tiles.append(np.pad(square, ((down, down), (across, across), (0, 0)), constant_values=90))
    with tempfile.TemporaryDirectory() as folder:
        cv2.imwrite(
            path := f"{folder}/grid.png", np.vstack([np.hstack(tiles[row : row + 5]) for row in range(0, 25, 5)])
        )
        found = gazecast.speakers(path, projection="flat")
    cells = (found["x0"] + found["x1"]) // 512 + 5 * ((found["y0"] + found["y1"]) // 288)
    print(f"5×5 grid of {name}: {cells.nunique()} of 25 found, {len(cells) - cells.nunique()} extra boxes")


def grids(data):
    grid("seven talkers, repeated", sorted(data.glob("talkers/talk*")), 144)
    grid(
        "small, noisy heads",
        [sorted((data / "voices" / person).iterdir())[k] for person in UNSEEN for k in range(7)],
        144,
    )


CONDITIONS = {
    "plain": {},
    "10 frames/s": {"fps": 10},
    "sound 0.25 s early": {"late_s": -0.25},
    "sound 0.25 s late": {"late_s": 0.25},
    "faces 24 pixels high": {"side": 44},
    "music as loud as the voice": {"music_share": 1},
}


def conditions(data, count=6):
    """Two people move their lips and the left one is heard: the share of frames in which each is marked."""
    clips = [sorted((data / "voices" / person).iterdir())[take] for take in range(2) for person in UNSEEN]
    heads = [TalkingHead.read(path, 144, seconds=4) for path in clips[: count + 1]]

    def marked(first, second, fps=FPS, late_s=0, side=144, music_share=0):
        def picture(frame):
            tiles = [
                cv2.resize(head.pictures[frame], (side, side), interpolation=cv2.INTER_AREA) for head in (first, second)
            ]
            return np.hstack([np.pad(tile, [((144 - side) // 2,) * 2] * 2 + [(0, 0)]) for tile in tiles])

        bed = music(4, OUTPUT_RATE_HZ, 1000)
        voice = np.roll(first.voice, round(late_s * OUTPUT_RATE_HZ)) + music_share * bed * first.voice.std() / bed.std()
        frames = ((at, picture(round(at * FPS))) for at in np.arange(4 * fps) / fps)
        write_video(
            path := WORK / "pair.mp4", frames, layout=Layout((144, 288)), fps=fps, sound=Sound(0.0, voice[None])
        )
        table = gazecast.speakers(path, projection="flat")
        talking = table[table["speaking"] > 0.5]
        return [talking["time_s"][(talking["x0"] < 144) == left].nunique() / (4 * fps) for left in (True, False)]

    for name, condition in CONDITIONS.items():
        heard, muted = np.mean([marked(*pair, **condition) for pair in pairwise(heads)], axis=0)
        print(f"{name}: heard {heard:.2f}, muted {muted:.2f}", flush=True)


def edits(data, people=UNSEEN, count=8):
    """The diarisation error rate, with no collar."""
    from pyannote.core import Annotation, Segment, Timeline
    from pyannote.metrics.diarization import DiarizationErrorRate

    for one_recording in (True, False):
        metric = DiarizationErrorRate()
        for seed in range(count):
            path = WORK / f"edit-{people[0]}-{one_recording}-{seed}.mp4"
            talking = stage_edit(
                path, programme([data / "voices" / name for name in people], seed, one_recording=one_recording), seed
            )
            truth, found = Annotation(), Annotation()
            for frame, person in enumerate(talking):
                if person:
                    truth[Segment(frame / FPS, (frame + 1) / FPS)] = person
            for row, person, start, end in gazecast.turns(gazecast.speakers(path), by="person").itertuples():
                found[Segment(start, end), row] = person
            metric(truth.support(), found, uem=Timeline([Segment(0, len(talking) / FPS)]))
        parts = ", ".join(
            f"{name} {metric[name] / metric['total']:.3f}" for name in ("confusion", "missed detection", "false alarm")
        )
        kind = "one recording of each person" if one_recording else "a recording for each shot"
        print(f"{kind}: {abs(metric):.3f} ({parts})")


def shares(data, casts=3):
    """Everybody moves their lips and one is heard: the share of the gaze after the first second on that one's tile."""
    talkers = sorted(data.glob("talkers/talk*"))

    def tile_shares(path, rows):
        result = gazecast.predict(path, projection="flat")
        density = np.mean([result.at(at) for at in result.times[result.times >= 1]], axis=0)
        return cv2.resize(density, (2, rows), interpolation=cv2.INTER_AREA).ravel() / (2 * rows)

    calls = stage_calls(talkers, WORK / "calls", casts, ["others muted"])
    print(f"a call of four: {np.mean([tile_shares(call.path, 2)[call.talking.any(axis=0)] for call in calls]):.3f}")
    panned = []
    for number, path in enumerate(talkers[:4]):
        head, louder = TalkingHead.read(path, 144, seconds=4), number % 2
        frames = ((frame / FPS, np.hstack([picture] * 2)) for frame, picture in enumerate(head.pictures))
        sound = Sound(0.0, np.outer(np.roll([1, 0.25], louder), head.voice))
        write_video(twins := WORK / "twins.mp4", frames, layout=Layout((144, 288)), fps=FPS, sound=sound)
        panned.append(tile_shares(twins, 1)[louder])
    print(f"one talker shown twice, 12 dB louder on one side: {np.mean(panned):.3f}")


def pairs(_, seeds=range(100, 104)):
    """The share of the gaze after the first second on the half that keeps time, and on a half when neither does."""

    def left_share(thing, heard, seed):
        beats.stage_pair(path := WORK / "pair.mp4", thing, heard, seed)
        result = gazecast.predict(path)
        return np.mean(
            [result.at(at)[:, : result.shape[1] // 2].mean() / 2 for at in np.arange(1, beats.SECONDS, 0.25)]
        )

    for thing in get_args(beats.Thing):
        shares = np.reshape([left_share(thing, *each) for each in product((0, 1, None), seeds)], (3, -1))
        kept = (shares[0] + 1 - shares[1]) / 2
        print(f"{thing}: {kept.mean():.3f}, at least {kept.min():.3f}; in time with neither, {shares[2].round(2)}")


def wild(data):
    for path in sorted((data / "wild").iterdir()):
        table = gazecast.speakers(path)
        turns = gazecast.turns(table, by="person")
        seconds = (turns["end_s"] - turns["start_s"]).groupby(turns["person"]).sum().round(1).to_dict()
        tracks, people = table[["track", "person"]].nunique()
        print(f"{path.stem}: {tracks} tracks, {people} people; seconds by speaker {seconds}")


def cost(data):
    """The speaker stage's CPU time, after the pass over the clip has been made."""
    for path in (data / "talkers/talk17.mp4", *(data / f"conversations/media/{name}.mp4" for name in ("035", "012"))):
        clip = gazecast.open_clip(path)
        frames, spent = list(perceive(clip)), []
        for _ in range(3):
            start = time.thread_time()
            judged = list(SpeakerDetector(clip.surface).with_look_ahead(frames))
            spent.append(time.thread_time() - start)
        faces = np.mean([len(tracked) for _, tracked in judged if tracked is not None])
        face_seconds = faces * (frames[-1].time - frames[0].time)
        print(f"{path.name}, {faces:.1f} faces: {1000 * min(spent) / face_seconds:.2f} ms for each face and second")


PARTS = {part.__name__: part for part in (conversations, conditions, edits, shares, pairs, wild, grids, cost)}

if __name__ == "__main__":
    WORK.mkdir(exist_ok=True)
    for name in sys.argv[2:] or PARTS:
        print(f"\n{name}")
        PARTS[name](Path(sys.argv[1]))
