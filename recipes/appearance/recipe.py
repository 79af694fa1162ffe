"""The stages that make weights/appearance.onnx. Each keeps its work, so an interrupted run carries on."""

from copy import deepcopy
from pathlib import Path

import numpy as np
import torch

from gazecast.geometry import Image
from gazecast.perception.appearance import NETWORK
from gazecast.training.engine import Schedule
from gazecast.training.export import export_appearance
from recipes.appearance import pictures, teacher
from recipes.appearance.collage import Collages
from recipes.appearance.face_labels import CLOSE_UPS, detect, label_faces
from recipes.appearance.graphics import made_up
from recipes.appearance.hard_negatives import add_hard_negatives, demand_visible_faces
from recipes.appearance.lettering import render_lines
from recipes.appearance.pictures import Example
from recipes.appearance.still_weights import fit_still_weights
from recipes.appearance.student import Student, train_student

_TEXT_LINES, _GRAPHICS = 4000, 600
_STEP_BACK = 0.3
_SMALL_SHAPES = (224, 288), (192, 352)
_MIXED_SHAPES = (224, 288), (288, 384), (192, 352), (256, 448)  # with pictures as large as prediction sees them


def _schedule(epochs: int, learning_rate: float, trunk_share: float, seed: int) -> Schedule:
    return Schedule(
        epochs=epochs, batch_size=16, learning_rate=learning_rate, trunk_share=trunk_share, weight_decay=0.02,
        precision="bf16-mixed", seed=seed,
    )  # fmt: skip


def train_appearance(data: Path, work: Path, out: Path) -> None:
    """Label every picture with the teacher, train the student, and write it to the folder `out`."""
    lines = render_lines(_TEXT_LINES, np.random.default_rng(0))
    examples = labelled_examples(data, work, lines)
    torch.manual_seed(0)
    student = Student()
    collages = Collages(examples, lines)
    train_student(student, collages, _schedule(2, 3e-3, 0.25, seed=0), _SMALL_SHAPES, work / "warm-up")
    train_student(student, collages, _schedule(24, 3e-3, 0.35, seed=0), _SMALL_SHAPES, work / "first")
    first = deepcopy(student.state_dict())

    add_hard_negatives(student.network, examples)
    schedule = _schedule(25, 2.2e-3, 0.4, seed=1)
    train_student(student, Collages(examples, lines), schedule, _MIXED_SHAPES, work / "second", gaze_weight=2)

    # The second stage starts to learn its pictures by heart, so the last begins part of the way back.
    for name, value in student.state_dict().items():
        if value.is_floating_point():
            value.lerp_(first[name], _STEP_BACK)
    add_hard_negatives(student.network, examples)
    demand_visible_faces(examples, pictures.crowd_faces(data))
    schedule, collages = _schedule(5, 6e-4, 0.25, seed=2), Collages(examples, lines)
    train_student(student, collages, schedule, _SMALL_SHAPES, work / "last", gaze_weight=1.5, false_alarm_weight=3)

    export_appearance(student.network, out / NETWORK)
    fit_still_weights(data, out)


def labelled_examples(data: Path, work: Path, lines: list[Image]) -> list[Example]:
    photos, places, crowds = (list(pictures.with_gaze(data, name)) for name in pictures.GAZE_SETS)
    graphics = made_up(_GRAPHICS, [each for each in places if not each.held_out], lines)
    unlabelled = [*pictures.video_frames(data), *pictures.panorama_views(data), *pictures.close_ups(data), *graphics]
    examples = [*photos, *crowds, *unlabelled, *places]
    scenes = [each for each in examples if each.kind not in CLOSE_UPS]
    features = work / "features"
    fitted = teacher.fit_teacher(examples, features, work / "teacher")
    for example in scenes:
        teacher.label_gaze(fitted, example, features)
    teacher.label_features(scenes, features)
    teacher.label_possible_text(scenes, features)
    label_faces(examples, [detect(each) for each in examples], pictures.crowd_faces(data), features)
    return examples
