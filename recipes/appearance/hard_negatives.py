"""Hard negative mining: what a trained student takes for a face, where neither the labels nor YuNet see one."""

import cv2
import numpy as np
import pandas as pd
import torch

from gazecast.networks.appearance import AppearanceNet
from gazecast.perception.faces import find_faces
from recipes.appearance.face_labels import DOUBTFUL, centred_in
from recipes.appearance.pictures import Example

# Not `crowds`, `frames` or `panoramas`, which hold faces too small or too hidden to have been labelled.
_EVERY = {"photos": 1, "places": 2, "graphics": 2}
_CONFIDENCE = 0.22
_SMALLEST = 22  # pixels of height


@torch.no_grad()
def add_hard_negatives(network: AppearanceNet, examples: list[Example]) -> None:
    """Add to the examples' `false_faces`."""
    network.eval()
    for kind, step in _EVERY.items():
        for example in [each for each in examples if each.kind == kind and not each.held_out][::step]:
            image = cv2.resize(example.image, example.plane.canvas.shape[::-1], interpolation=cv2.INTER_AREA)
            with torch.autocast("cpu", torch.bfloat16):
                output = network(torch.from_numpy(image)[None]).faces[0].float().numpy()
            faces = [face for face in find_faces(output, example.plane) if face.confidence > _CONFIDENCE]
            boxes = np.reshape([face.box for face in faces], (-1, 4)) * np.tile(example.size, 2)
            labelled = example.faces[:, 1:5]
            unlabelled = ~(centred_in(boxes, labelled) | centred_in(labelled, boxes).T).any(axis=1)
            large = boxes[:, 3] - boxes[:, 1] >= _SMALLEST
            example.false_faces = np.vstack([example.false_faces, boxes[unlabelled & large]])


def demand_visible_faces(examples: list[Example], real: dict[str, pd.DataFrame]) -> None:
    """Make the backs of heads false faces, and hidden faces without landmarks doubtful.

    Taught as faces or left open, both let any dark or skin-coloured blob pass.
    """
    for example in examples:
        if example.kind != "crowds":
            continue
        table = real[example.name]
        listed, unlisted = np.split(example.faces, [len(table)])
        is_back = (table["pose"] == "back").to_numpy()
        listed[(table["occluded"] > 0).to_numpy() & np.isnan(listed[:, -1]), 0] = DOUBTFUL
        example.faces = np.vstack([listed[~is_back], unlisted])
        example.false_faces = np.vstack([example.false_faces, listed[is_back, 1:5]])
