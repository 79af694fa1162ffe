"""Made content for the reframing planner, so that its tests need no network."""

import made
import numpy as np
import pandas as pd

from gazecast.delivery.reframing.boxes import NO_BOX
from gazecast.delivery.reframing.cameras import camera_for
from gazecast.delivery.reframing.content import FACE_COLUMNS, Content
from gazecast.delivery.reframing.fixes import Fix, parse_fixes
from gazecast.delivery.reframing.planner import plan
from gazecast.delivery.reframing.scenes import scenes_of
from gazecast.delivery.reframing.text import classify_lines
from gazecast.media import Layout

FPS = 12
HD, SPHERE = Layout((720, 1280)), Layout((1920, 3840), projection="equirectangular")


def person(x, y=0.35, height=0.2, talks=(), facing=0.0, aspect=16 / 9):
    """A face's row as a function of time. `talks` lists its turns."""
    return lambda time: [x, y, 0.8 * height / aspect, height, facing, float(any(a <= time < b for a, b in talks)), 0.9]


def planned(
    gaze, people=(), *, lines=lambda time: [], slide=NO_BOX, movers=(), cuts=(), source=HD, aspect=9 / 16,
    layout="auto", follow=None, fix=None, bounds=(0.5, 0.5, 1, 1), **options,
):  # fmt: skip
    """The path for gaze around these points in each frame. All places are shares of the picture."""
    result = made.result(gaze, source.surface, cuts, FPS)
    times = result.times[::2]
    rows = [[n, track, *face(time)] for n, time in enumerate(times) for track, face in enumerate(people, 1)]
    faces = pd.DataFrame(np.reshape(rows, (-1, len(FACE_COLUMNS))), columns=FACE_COLUMNS)
    faces = faces.astype({"sample": int, "track": int}).assign(person=lambda table: table["track"])
    slides = np.tile(slide, (len(times), 1))
    text = classify_lines(times, [np.reshape(lines(time), (-1, 4)) for time in times], slides)
    starts = result.times[[0, *cuts]]
    moving = [np.reshape(movers, (-1, 4))] * len(times)
    content = Content(times, starts, np.tile(bounds, (len(starts), 1)), faces, text, slides, moving, has_sound=True)
    camera, usual = camera_for(source), Fix(layout=layout, person=follow)
    scenes = scenes_of(result, content, camera, parse_fixes(fix, usual), usual)
    return plan(scenes, result.times, camera, aspect, **options)


def centres(path):
    return path.windows[:, 0, :2] / path.camera.picture_size


def shown(path, box):
    """For each frame, the largest share of a box that one of its windows shows."""
    box = np.array([box[:4]]) * np.tile(path.camera.picture_size, 2)
    first, last = path.camera.project_boxes(path.windows.reshape(-1, 4), box)
    shares = ((last.clip(max=1) - first.clip(min=-1)).clip(0) / (last - first).clip(1e-9)).prod(axis=2)
    return np.nan_to_num(shares).reshape(-1, 2).max(axis=1).round(6)
