"""python benchmarks/framing.py DATA [train]: how much real gaze a 9:16 reframe holds, and how it treats faces."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import gazecast
from gazecast.delivery.reframing.cameras import camera_for
from gazecast.delivery.reframing.fixes import Fix
from gazecast.delivery.reframing.planner import plan
from gazecast.delivery.reframing.scenes import scenes_of
from gazecast.jobs.maps import resolve_input
from gazecast.jobs.reframe import analyse_for_framing

BOX, SECOND_BOX = ["x0", "y0", "x1", "y1"], ["second_x0", "second_y0", "second_x1", "second_y1"]
CUT = (0.05, 0.95)  # a face is cut if the frame shows a share of its box between these


def analysed(file):
    reporter = gazecast.Reporter()
    return analyse_for_framing(resolve_input(file, reporter=reporter), "default", reporter)


def planned(file, analysis, layout, **options):
    (result, content), camera = analysis, camera_for(gazecast.open_clip(file).layout)
    scenes = scenes_of(result, content, camera, [], Fix(layout=layout))
    return plan(scenes, result.times, camera, 9 / 16, **options)


def gaze_held(stimulus, path):
    """The mean share of each moment's fixations, by their x, as a crop of the full height leaves none out by y."""
    table, held = path.table(), []
    for time in stimulus.times(4):
        x = stimulus.gaze.at(time).points[:, 0] * stimulus.shape[1]
        left, right = table.loc[path.frame_at(time), ["x0", "x1"]]
        if len(x):
            edges = np.r_[left, (stimulus.shape[1] - (right - left)) / 2, x][:, None]
            shares = ((x >= edges) & (x <= edges + right - left)).mean(axis=1)
            held.append([*shares[:2], shares.max()])
    return dict(zip(("held", "by a centre crop", "by the best crop"), np.mean(held, axis=0), strict=True))


def best_with_whole_faces(stimulus, path, faces):
    """The most that any crop could hold if it cut no face, even knowing each moment's fixations."""
    width, held = path.crop_size[0], []
    lefts = np.arange(0, stimulus.shape[1] - width, 2)[:, None]
    for time in stimulus.times(4):
        x = stimulus.gaze.at(time).points[:, 0] * stimulus.shape[1]
        gaps = (faces["time_s"] - time).abs()
        x0, x1 = faces.loc[gaps == gaps.min(), ["x0", "x1"]].to_numpy().T
        shown = (np.minimum(lefts + width, x1) - np.maximum(lefts, x0)) / (x1 - x0)
        cuts_a_face = ((shown > CUT[0]) & (shown < CUT[1])).any(axis=1)
        if len(x):
            held.append((((x >= lefts) & (x <= lefts + width)).mean(axis=1) * ~cuts_a_face).max())
    return {"by the best that cuts no face": np.mean(held)}


def camera_work(path, content):
    starts = path.times[[shot[0] for shot in path.shot_frames()]]
    ends = np.r_[starts[1:], 2 * path.times[-1] - path.times[-2]]
    is_own = np.array([np.abs(content.cuts[1:] - start).min(initial=1) > 0.001 for start in starts[1:]], bool)
    has_own_cut = np.r_[False, is_own] | np.r_[is_own, False]
    speeds = np.abs(np.diff(path.windows[:, 0, 0])) / path.windows[1:, 0, 2] / np.diff(path.times)
    speeds = speeds[np.diff(path.shots) == 0]
    return {
        "own cuts a minute": 60 * is_own.sum() / np.ptp(path.times),
        "share of time panning": np.mean(speeds > 0.01),
        "fastest pan, widths/s": speeds.max(),
        "shortest own shot, s": min((ends - starts)[has_own_cut], default=np.nan),
    }


def faces_shown(path, faces):
    """`faces` has time_s, a box in pixels and whether it is speaking."""
    frames = np.array([path.frame_at(time) for time in faces["time_s"]])
    table, boxes = path.table().iloc[frames], faces[BOX].to_numpy().clip(0, np.tile(path.camera.picture_size, 2))
    shares = []
    for window in (table[BOX].to_numpy(), table[SECOND_BOX].to_numpy()):
        sides = np.minimum(window[:, 2:], boxes[:, 2:]) - np.maximum(window[:, :2], boxes[:, :2])
        shares.append(np.nan_to_num(sides.clip(0).prod(axis=1) / (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)))
    is_whole = pd.Series(np.max(shares, axis=0) > 0.999)
    is_cut = pd.Series(((np.array(shares) > CUT[0]) & (np.array(shares) < CUT[1])).any(axis=0))
    speaking = faces["speaking"].to_numpy() > 0.5
    return {
        "a speaker whole": is_whole[speaking].groupby(frames[speaking]).any().mean(),
        "frames with a cut face": is_cut.groupby(frames).any().mean(),
    }


def found_faces(path, content):
    faces, size = content.faces, path.camera.picture_size
    centres, halves = faces[["x", "y"]].to_numpy() * size, faces[["width", "height"]].to_numpy() * size / 2
    table = pd.DataFrame(np.hstack([centres - halves, centres + halves]), columns=BOX)
    return table.assign(time_s=content.times[faces["sample"]], speaking=faces["speaking"].to_numpy())


def show(title, rows):
    table = pd.DataFrame(rows).T
    print(f"\n{title}\n{pd.concat([table, table.mean().to_frame('mean').T]).round(3).to_string()}")


def main(data, split="val", analysed=analysed):
    rows = {}
    for name in ("sequences", "footage"):
        for stimulus in gazecast.open_dataset(data / name).split(split):
            analysis = analysed(stimulus.path)
            path = planned(stimulus.path, analysis, "crop", max_zoom=1)
            auto = planned(stimulus.path, analysis, "auto")
            rows[stimulus.name] = gaze_held(stimulus, path) | camera_work(path, analysis[1])
            rows[stimulus.name]["auto crops"] = np.mean(auto.layouts == "crop")
    show(f"sequences and footage, {split}: crop at full height", rows)
    if split == "val":
        conversations(data, analysed)


def conversations(data, analysed):
    labelled = pd.read_csv(data / "conversations/faces.csv").rename(columns={"mouth_moving": "speaking"})
    gaze, ours, theirs = {}, {}, {}
    stimuli = {each.path: each for each in gazecast.open_dataset(data / "conversations")}
    for file in [*stimuli, data / "wild/debate.mp4"]:
        analysis = analysed(file)
        paths = {"crop": planned(file, analysis, "crop", max_zoom=1), "auto": planned(file, analysis, "auto")}
        if file in stimuli:
            faces, crop = labelled[labelled["media"] == file.name], paths["crop"]
            gaze[file.stem] = gaze_held(stimuli[file], crop) | best_with_whole_faces(stimuli[file], crop, faces)
            gaze[file.stem] |= camera_work(crop, analysis[1])
        for layout, path in paths.items():
            ours.setdefault(layout, {})[file.stem] = faces_shown(path, found_faces(path, analysis[1]))
            if file in stimuli:
                theirs.setdefault(layout, {})[file.stem] = faces_shown(path, faces)
    show("conversations: crop at full height", gaze)
    for layout in ours:
        show(f"{layout}, by gazecast's own faces and speakers", ours[layout])
        show(f"{layout}, by the data set's faces and mouth flags", theirs[layout])


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
