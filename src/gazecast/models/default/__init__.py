"""The default model: appearance, motion, sound direction and a prior."""

from collections.abc import Iterator

from gazecast.media import Clip
from gazecast.models.default.evidence import observe
from gazecast.models.default.fusion import Fusion, read_weights, setting_of
from gazecast.saliency import Estimate


class DefaultModel:
    def estimates(self, clip: Clip) -> Iterator[Estimate]:
        weights = read_weights()[setting_of(clip.surface, still=clip.kind == "still")]
        fusion = Fusion(clip.surface, weights, clip.layout.coverage(clip.surface.map_shape))
        for time, evidence in observe(clip):
            yield Estimate(time, fusion.step(evidence), evidence.cut) if evidence else Estimate(time)
