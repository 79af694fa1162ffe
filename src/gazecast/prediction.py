"""The library's main calls: a file in, maps out."""

from collections.abc import Iterator
from typing import Any

from gazecast import __version__, models
from gazecast.files import StrPath
from gazecast.geometry import Map
from gazecast.media import Clip, open_clip
from gazecast.progress import Progress, tracked
from gazecast.saliency import Estimate, Saliency, interpolate


def predict(
    source: StrPath | Clip,
    model: str | models.Model = "default",
    audio: str = "auto",
    projection: str = "auto",
    *,
    stereo: str = "auto",
    sound: StrPath | None = None,
    fps: float | None = None,
    progress: Progress | None = None,
) -> Saliency:
    """Where people will look in a video, a still or a folder of numbered frames.

    The options that describe the input are those of `open_clip`, whose result can be passed instead of a path.
    """
    clip = as_clip(source, audio=audio, projection=projection, stereo=stereo, sound=sound, fps=fps)
    estimates = tracked(_estimates(clip, model), clip, progress)
    return Saliency.collect(estimates, clip.surface, provenance(clip, model), clip.sources)


def stream(
    source: StrPath | Clip,
    model: str | models.Model = "default",
    audio: str = "auto",
    projection: str = "auto",
    *,
    stereo: str = "auto",
    sound: StrPath | None = None,
    fps: float | None = None,
) -> Iterator[tuple[float, Map]]:
    """The maps of `predict` with their times, one frame after another, in constant memory."""
    clip = as_clip(source, audio=audio, projection=projection, stereo=stereo, sound=sound, fps=fps)
    return interpolate(_estimates(clip, model))


def sound_map(source: StrPath | Clip, audio: str = "auto", projection: str = "auto") -> Saliency:
    """Where ambisonic sound comes from, twelve times a second. The file needs no picture."""
    from gazecast.models.sound_direction import direction_estimates

    clip = as_clip(source, audio=audio, projection=projection)
    return Saliency.collect(direction_estimates(clip), clip.surface, provenance(clip, "sound direction"), clip.sources)


def as_clip(source: StrPath | Clip, **options: Any) -> Clip:
    return source if isinstance(source, Clip) else open_clip(source, **options)


def provenance(clip: Clip, model: str | models.Model) -> dict[str, Any]:
    name = model if isinstance(model, str) else type(model).__name__
    found = {name: finding.value for name, finding in clip.findings().items()}
    return {"gazecast": __version__, "model": name, "source": clip.path.name, "sound": "none", **found}


def _estimates(clip: Clip, model: str | models.Model) -> Iterator[Estimate]:
    return models.create(model).estimates(clip)
