"""Putting a clip's sound in step with its lips. Most clips of `voices` are out by a frame or more."""

import numpy as np
import torch

from gazecast.active_speaker.mouths import crop_window
from gazecast.active_speaker.network_inputs import (
    CROP_EXTENT,
    DELAY_FRAMES,
    SOUND_CONTEXT_FRAMES,
    followed,
    half_frame_times,
    relative_levels,
    resampled,
)
from gazecast.geometry import Array, Plane
from gazecast.networks.lip_sync import MEMORY_FRAMES, WIDTH, LipNet, SpeechNet
from gazecast.perception.spectra import HOP_S
from recipes.speaker.talkers import FPS, PATCH_SIDE, Talker

LAGS = np.arange(-7, 8)  # frames


def aligned(talker: Talker, lips: LipNet, sound: SpeechNet) -> Talker:
    """With the sound moved by the lag at which these networks find the best agreement."""
    scores = _agreement(talker, lips, sound)
    best = int(scores[1:-1].argmax()) + 1
    before, peak, after = scores[best - 1 : best + 2]
    between = np.clip((after - before) / (2 * abs(2 * peak - before - after) + 1e-9), -0.5, 0.5)  # a parabola's top
    lag = LAGS[best] + between
    windows, frames = np.arange(len(talker.energies)), np.arange(len(talker.voiced))
    return talker._replace(
        energies=talker.energies[(windows + round(lag / FPS / HOP_S)).clip(0, windows[-1])],
        voiced=talker.voiced[(frames + round(lag)).clip(0, frames[-1])],
    )


@torch.no_grad()
def _agreement(talker: Talker, lips: LipNet, sound: SpeechNet) -> Array:
    """The mean score at each of LAGS."""
    window, crops = talker.mouths[0], []
    for patch, mouth in zip(talker.patches, talker.mouths, strict=True):
        window = followed(window, mouth, 1 / FPS)
        crops.append(crop_window(patch, *(window * [1, 1, CROP_EXTENT] / PATCH_SIDE), Plane(1.0)))
    times = half_frame_times(1 - SOUND_CONTEXT_FRAMES, SOUND_CONTEXT_FRAMES + len(crops) - 1)
    levels = relative_levels(resampled(talker.energies, np.arange(len(talker.energies)) * HOP_S, times))
    seen = lips.eval()(torch.tensor(np.array([crops], np.float32)), torch.zeros(1, MEMORY_FRAMES, WIDTH))[0][0]
    heard = sound.eval()(torch.tensor(levels[None]))[0][0]
    scores = (seen[2 * DELAY_FRAMES :] @ heard[2 * DELAY_FRAMES :].T).numpy()
    return np.array([np.diagonal(scores, lag).mean() for lag in LAGS])
