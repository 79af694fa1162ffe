"""The default model: its cues, added in the log domain."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, is_dataclass
from pathlib import Path

from gazecast.active_speaker.detector import AnalysedFrame, analyse
from gazecast.errors import UsageError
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

    Raises
    ------
    UsageError
        If a cue is not an instance of a dataclass with a name.

    Examples
    --------
    >>> result = gazecast.predict("talk.mp4", gazecast.DefaultModel(cues=[Redness()]))
    """

    cue_weights: Path | None = None
    cues: Sequence[Cue] = ()
    weights: Path = WEIGHTS

    def __post_init__(self) -> None:
        for cue in self.cues:
            if isinstance(cue, type):
                raise UsageError(f"Pass a cue and not its class: cues=[{cue.__name__}()].")
            if not (isinstance(cue, Cue) and is_dataclass(cue) and isinstance(getattr(cue, "name", None), str)):
                raise UsageError(f"{type(cue).__name__} must be a dataclass that extends gazecast.Cue and sets `name`.")

    @property
    def name(self) -> str:
        """The label of its results, such as ``default+redness``."""
        base = Path(self.cue_weights).name if self.cue_weights else "default"
        return "+".join([base, *(cue.name for cue in self.cues)])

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
