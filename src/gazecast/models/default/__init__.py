"""The default model: its cues, added in the log domain."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gazecast.active_speaker.detector import AnalysedFrame, analyse
from gazecast.media import Clip
from gazecast.models.default.cue import Cue
from gazecast.models.default.fusion import Fusion, forward_time
from gazecast.models.default.weights import FILE, parts_in_use, read_weights, setting_of
from gazecast.perception.runtime import WEIGHTS
from gazecast.saliency import Estimate


@dataclass(frozen=True)
class DefaultModel:
    """The model called ``"default"``, to which cues can be added.

    Parameters
    ----------
    cue_weights
        A ``cues.json`` to use in place of the shipped one.
    cues
        Further cues. One with the name of a shipped cue takes its place.
    weights
        The folder of the networks.

    Examples
    --------
    >>> result = gazecast.predict("talk.mp4", gazecast.DefaultModel(cues=[Redness()]))
    """

    cue_weights: Path | None = None
    cues: Sequence[Cue] = ()
    weights: Path = WEIGHTS

    def estimates(self, clip: Clip) -> Iterator[Estimate]:
        """One estimate for each of the clip's frames, in order."""
        return self.fuse(clip, analyse(clip, self.weights))

    def fuse(self, clip: Clip, frames: Iterable[AnalysedFrame]) -> Iterator[Estimate]:
        """The same from a pass over the clip, which the caller may also use for other things."""
        settings = read_weights(Path(self.cue_weights or self.weights / FILE))
        setting = setting_of(clip.surface, still=clip.kind == "still")
        weights = {part.name: part for part in parts_in_use(setting, settings[setting])}
        weights |= {cue.name: cue for cue in self.cues}
        fusion = Fusion(clip.surface, weights, clip.layout.coverage(clip.surface.map_shape), forward_time(clip))
        return (fusion.estimate(features, faces) for features, faces in frames)
