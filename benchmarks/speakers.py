"""python benchmarks/speakers.py DATA: faces and speakers against the annotated conversations, and in a call grid."""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

import gazecast
from recipes.appearance.pictures import training_portraits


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


def conversations(folder):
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


if __name__ == "__main__":
    data = Path(sys.argv[1])
    conversations(data / "conversations")
    grid("seven talkers, repeated", sorted(data.glob("talkers/talk*")), 144)
    grid("tightly cropped portraits", training_portraits(data)[1], 72)
