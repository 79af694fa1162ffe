"""Which faces the appearance network finds: recall by size, pose and skin lightness, and precision.

    python benchmarks/faces.py DATA

The truth is the authors' boxes on the val split of `crowds`. A face is found if its centre lies in a box that the
tracker would show. Lightness is CIELAB L* at the middle of the face, so it measures the light as well as the skin.
The portraits that training held out are also set on a grey picture, 64 pixels high.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

import gazecast
from gazecast.active_speaker.tracks import SURE
from gazecast.geometry import Plane
from gazecast.media import Layout, Picture
from gazecast.perception.appearance import AppearanceNetwork

HEIGHTS = {"under 4%": 0, "4% to 6%": 0.04, "6% to 10%": 0.06, "over 10%": 0.1}
LIGHTNESSES = {"under 35": 0, "35 to 50": 35, "50 to 65": 50, "over 65": 65}
PASSES = ("still", "video")


def detect(image):
    """Boxes in pixels, as a still gets them and as one frame of a video does."""
    height, width = image.shape[:2]
    network, picture = AppearanceNetwork(Plane(width / height)), Picture.from_rgb(image, Layout((height, width)))
    for name, appearance in zip(PASSES, (network.run_on_still(picture), network.run(picture)), strict=True):
        boxes = [face.box for face in appearance.faces if face.confidence >= SURE]
        yield name, np.reshape(boxes, (-1, 4)) * [width, height, width, height]


def lightness(image, box):
    left, top, right, bottom = (np.tile(box[:2] + box[2:], 2) / 2 + np.r_[-1, -1, 1, 1] * (box[2] - box[0]) / 4).round()
    middle = image[max(0, int(top)) : int(bottom) + 1, max(0, int(left)) : int(right) + 1]
    return np.median(cv2.cvtColor(middle.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)[..., 0])


def judge(image, truth):
    """A row for each true face, and for each pass whether each of its boxes holds one."""
    faces = {"height": (truth[:, 3] - truth[:, 1]) / len(image), "lightness": [lightness(image, box) for box in truth]}
    centres, real = (truth[:, None, :2] + truth[:, None, 2:]) / 2, {}
    for name, boxes in detect(image):
        inside = ((centres > boxes[:, :2]) & (centres < boxes[:, 2:])).all(axis=-1)
        faces[name], real[name] = inside.any(axis=1), inside.any(axis=0)
    return pd.DataFrame(faces), real


def crowds(data):
    labelled, tables, reals = pd.read_csv(data / "crowds/faces.csv"), [], []
    for stimulus in gazecast.open_dataset(data / "crowds").split("val"):
        rows = labelled[labelled["media"] == stimulus.path.name]
        image = cv2.imread(str(stimulus.path), cv2.IMREAD_COLOR_RGB)
        table, real = judge(image, rows[["x0", "y0", "x1", "y1"]].to_numpy(float))
        tables.append(table.assign(pose=rows["pose"].to_numpy(), occluded=rows["occluded"].to_numpy() > 0))
        reals.append(real)
    return pd.concat(tables), {name: np.concatenate([real[name] for real in reals]).mean() for name in PASSES}


def portraits(data):
    for path in sorted((data / "portraits").glob("*.jpg"))[::8]:
        image = np.full((256, 448, 3), 110, np.uint8)
        image[96:160, 192:256] = cv2.resize(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB), (64, 64), interpolation=3)
        yield judge(image, np.array([[198.0, 102, 250, 158]]))[0]


def report(title, faces, groups):
    for name, group in faces.groupby(groups, observed=True):
        print(f"| {title} {name} | {len(group)} | " + " | ".join(f"{group[each].mean():.2f}" for each in PASSES) + " |")


def binned(values, bins):
    return pd.cut(values, [*bins.values(), np.inf], labels=list(bins), right=False).to_numpy()


def main(data):
    faces, precision = crowds(data)
    facing, large = (faces["pose"] != "back") & ~faces["occluded"], faces["height"] >= 0.04
    print("| Faces | Count | Recall in a still | In one video frame |\n|:--|--:|--:|--:|")
    plain = faces[facing & large]
    report("All", plain, np.full(len(plain), "plain ones"))
    report("Height", faces[facing], binned(faces[facing]["height"], HEIGHTS))
    report("Pose", faces[large & ~faces["occluded"]], "pose")
    hidden = faces[large & faces["occluded"] & (faces["pose"] != "back")]
    report("Partly", hidden, np.full(len(hidden), "hidden"))
    report("Lightness", plain, binned(plain["lightness"], LIGHTNESSES))
    close_ups = pd.concat(portraits(data))
    report("Portraits, lightness", close_ups, binned(close_ups["lightness"], {"under 50": 0, "over 50": 50}))
    print("Precision:", ", ".join(f"{value:.2f} ({name})" for name, value in precision.items()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
