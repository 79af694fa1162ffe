"""The default model: appearance, motion, sound direction, speakers and a prior."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gazecast.cues.runtime import WEIGHTS
from gazecast.media import Clip
from gazecast.models.default.evidence import observe
from gazecast.models.default.fusion import Fusion
from gazecast.models.default.weights import Fitted
from gazecast.saliency import Estimate


@dataclass(frozen=True)
class DefaultModel:
    weights: Path = WEIGHTS
    fitted: Fitted | None = None  # in place of the cue weights in that folder

    def estimates(self, clip: Clip) -> Iterator[Estimate]:
        fusion = Fusion.of(clip.layout, self.fitted or Fitted.read(self.weights), still=clip.kind == "still")
        return (fusion.estimate(time, evidence) for time, evidence in observe(clip, self.weights))


def refitted(path: Path) -> DefaultModel:
    return DefaultModel(fitted=Fitted.load(path))
