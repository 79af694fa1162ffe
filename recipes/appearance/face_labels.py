"""Faces to learn from: the real boxes of `crowds`, and elsewhere YuNet's detections as checked by DINOv2.

YuNet (Wu, Peng and Yu 2023) takes hands and objects for faces. A classifier on the teacher's features, fitted to the
real boxes, sorts its detections into faces, false faces and doubtful ones, which are neither taught nor punished.
"""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from torch.nn import functional

from gazecast.geometry import Array
from recipes.appearance import dino
from recipes.appearance.pictures import Example

SURE, DOUBTFUL = 1.0, 0.5  # the two values of a label's first column
CLOSE_UPS = ("portraits", "voices")
_FAINTEST, _CONFIDENT, _CERTAIN = 0.3, 0.6, 0.88  # YuNet's confidences
_REJECTED, _ACCEPTED = 0.15, 0.6  # the classifier's probabilities
_SMALLEST_CHECKED = 20  # pixels of height; the teacher overlooks smaller faces
_YUNET_PIXELS = 720 * 540


def detect(example: Example) -> Array:
    """YuNet's rows of confidence, box (x0, y0, x1, y1), the midpoint of the eyes and that of the mouth, in pixels.

    It misses faces that fill the picture, so a close-up is shrunk and framed first.
    """
    import yuface

    close = example.kind in CLOSE_UPS
    scale = 112 / example.size[1] if close else min(1.5, np.sqrt(_YUNET_PIXELS / example.size.prod()))
    margin = 72 * close
    shown = cv2.resize(example.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)[..., ::-1]
    shown = cv2.copyMakeBorder(shown, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=(110, 110, 110))
    confidences, boxes, marks = (np.asarray(part, np.float64) for part in yuface.detect(shown, conf=_FAINTEST))
    boxes, marks = boxes.reshape(-1, 4), marks.reshape(-1, 5, 2)
    places = [boxes[:, :2], boxes[:, :2] + boxes[:, 2:], marks[:, :2].mean(axis=1), marks[:, 3:].mean(axis=1)]
    return np.column_stack([confidences / 100, (np.hstack(places) - margin) / scale])


def centred_in(boxes: Array, others: Array) -> Array:
    """Whether each box's centre lies in each of the others, as (boxes, others)."""
    centres = (boxes[:, None, :2] + boxes[:, None, 2:]) / 2
    return ((centres > others[:, :2]) & (centres < others[:, 2:])).all(axis=-1)


def label_faces(
    examples: list[Example], detections: list[Array], real: dict[str, pd.DataFrame], feature_folder: Path
) -> None:
    """Set each example's `faces` and `false_faces`."""
    classifier = _fit_classifier(examples, detections, real, feature_folder)
    for example, found in zip(examples, detections, strict=True):
        confidence = found[:, 0]
        if example.kind in CLOSE_UPS:
            chance = np.ones(len(found))
        elif len(found):
            chance = classifier.predict_proba(_describe(example, found[:, 1:5], feature_folder))[:, 1]
        else:
            chance = np.zeros(0)
        sure = (chance > _ACCEPTED) & (confidence > _CONFIDENT)
        large = found[:, 4] - found[:, 2] >= _SMALLEST_CHECKED
        false = (chance < _REJECTED) & (confidence < _CERTAIN) & large
        example.faces = np.column_stack([np.where(sure, SURE, DOUBTFUL), found[:, 1:]])[~false]
        if example.kind == "crowds":
            example.faces = _with_real_boxes(example.faces, found, real[example.name])
        example.false_faces = found[false & ~centred_in(found[:, 1:5], example.faces[:, 1:5]).any(axis=1), 1:5]


def _boxes(table: pd.DataFrame) -> Array:
    return table[["x0", "y0", "x1", "y1"]].to_numpy(float)


def _with_real_boxes(labelled: Array, found: Array, table: pd.DataFrame) -> Array:
    """A real face takes YuNet's box and landmarks where they agree, so that all boxes follow one convention."""
    boxes = _boxes(table)
    faces = np.column_stack(
        [np.where(table["pose"] == "back", DOUBTFUL, SURE), boxes, np.full((len(boxes), 4), np.nan)]
    )
    found = found[found[:, 0] > _CONFIDENT]
    agree = centred_in(boxes, found[:, 1:5]) & centred_in(found[:, 1:5], boxes).T
    for real, detected in zip(*np.nonzero(agree), strict=True):
        faces[real, 1:] = found[detected, 1:]
    unlisted = labelled[~centred_in(labelled[:, 1:5], boxes).any(axis=1)]
    unlisted[:, 0] = DOUBTFUL
    return np.vstack([faces, unlisted])


def _describe(example: Example, boxes: Array, feature_folder: Path) -> Array:
    """The teacher's features, averaged over nine points in each box."""
    steps = np.array([(x, y) for x in (0.3, 0.5, 0.7) for y in (0.3, 0.5, 0.7)])
    points = (boxes[:, None, :2] + steps * (boxes[:, None, 2:] - boxes[:, None, :2])) / example.size
    features = dino.features(example, feature_folder)[1:].flatten(0, 1)[None].float()
    grid = torch.from_numpy(2 * points - 1).float()[None]
    return functional.grid_sample(features, grid, padding_mode="border", align_corners=False)[0].mean(dim=2).T.numpy()


def _fit_classifier(
    examples: list[Example], detections: list[Array], real: dict[str, pd.DataFrame], feature_folder: Path
) -> Pipeline:
    """Faces are real boxes and certain detections. The rest are faint detections in empty scenes, and random boxes."""
    random = np.random.default_rng(0)
    described, labels = [], []
    for example, found in zip(examples, detections, strict=True):
        if example.kind in CLOSE_UPS or example.held_out:
            continue
        boxes, confidence = found[:, 1:5], found[:, 0]
        faces, avoided = boxes[confidence > _CERTAIN], boxes
        others = boxes if len(boxes) and confidence.max() < _CONFIDENT else boxes[:0]
        if example.kind == "crowds":
            table = real[example.name]
            faces, avoided = _boxes(table[table["pose"] != "back"])[::2], np.vstack([boxes, _boxes(table)])
            others = boxes[~centred_in(boxes, _boxes(table)).any(axis=1) & (confidence < _CONFIDENT)]
        corners = random.random((6 if len(faces) else 1, 2)) * (example.size - 40)
        anywhere = np.hstack([corners, corners + 40])
        others = np.vstack([others, anywhere[~centred_in(anywhere, avoided + np.array([-9, -9, 9, 9])).any(axis=1)]])
        if len(faces) + len(others):
            described.append(_describe(example, np.vstack([faces, others]), feature_folder))
            labels += [1] * len(faces) + [0] * len(others)
    classifier = make_pipeline(StandardScaler(), LogisticRegression(C=0.003, max_iter=200))
    return classifier.fit(np.vstack(described), labels)
