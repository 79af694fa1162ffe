"""A trained OmniAVS network as a model of clips."""

from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gazecast.extras import require
from gazecast.files import stamp
from gazecast.media import Clip, Ticker
from gazecast.media.audio.feed import RecentSound
from gazecast.perception.runtime import WEIGHTS
from gazecast.perception.shots import CutDetector
from gazecast.prefetch import prefetch
from gazecast.saliency import Estimate

if TYPE_CHECKING:
    from gazecast.networks.omniavs.checkpoint import Predictor

SHIPPED_CHECKPOINT = WEIGHTS / "omniavs.safetensors"


@dataclass(frozen=True)
class OmniAVSModel:
    checkpoint: Path = SHIPPED_CHECKPOINT
    remember: bool = True  # False encodes every window anew, as the paper describes it

    def __post_init__(self) -> None:
        require("train", "The OmniAVS network")

    def estimates(self, clip: Clip) -> Iterator[Estimate]:
        from gazecast.networks.omniavs.architecture import SOUND_S
        from gazecast.networks.omniavs.inputs import window

        trained, surface = _trained(self.checkpoint, stamp(self.checkpoint), clip.device), clip.surface
        architecture, see = trained.architecture, trained.encoders.encode_picture
        shape = trained.encoders.picture_shape(surface)
        ring: deque[tuple[float, Any]] = deque(
            maxlen=architecture.frames * architecture.step // architecture.stride + 1
        )
        ticker, cuts, sound = Ticker(architecture.rate_hz), CutDetector(), RecentSound(clip.blocks(), SOUND_S)
        shown = clip.layout.coverage(surface.map_shape) + np.float32(1e-4)
        with closing(prefetch(clip.frames(architecture.rate_hz), depth=4)) as frames:
            for time, picture in frames:
                cut = picture is not None and cuts.is_cut(time, picture.grey)
                if picture is None or not (ticker.due(time) or cut):
                    yield Estimate(time)
                    continue
                if cut:
                    ring.clear()
                ring.append((time, see(picture.rgb(shape)) if self.remember else picture.rgb(shape)))
                kept = [ring[place][1] for place in window([then for then, _ in ring], architecture)]
                encoded = kept if self.remember else [see(image) for image in kept]
                density = trained.density(encoded, sound.until(time), surface, still=clip.kind == "still")
                yield Estimate(time, surface.normalise(density * shown), cut)


@lru_cache(maxsize=1)
def _trained(checkpoint: Path, state: str, device: str) -> "Predictor":
    from gazecast.networks.omniavs.checkpoint import Predictor

    return Predictor(checkpoint, device)
