"""The library's main calls: a file in, maps out."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from gazecast import __version__, models
from gazecast.errors import InputError, UsageError
from gazecast.files import StrPath
from gazecast.geometry import Map
from gazecast.media import Clip, open_clip
from gazecast.progress import Progress, tracked
from gazecast.saliency import Estimate, Saliency, interpolate


def predict(
    source: StrPath | Clip,
    model: StrPath | models.Model = "default",
    audio: str = "auto",
    projection: str = "auto",
    *,
    stereo: str = "auto",
    sound: StrPath | None = None,
    fps: float | None = None,
    device: str = "cpu",
    progress: Progress | None = None,
) -> Saliency:
    """Where people will look in a video, a still or a folder of numbered frames.

    The options that describe the input are those of `open_clip`, whose result can be passed instead of a path.
    """
    clip = as_clip(source, audio=audio, projection=projection, stereo=stereo, sound=sound, fps=fps, device=device)
    estimates = tracked(_estimates(clip, model), clip, progress)
    return Saliency.collect(estimates, clip.surface, provenance(clip, model), clip.sources)


def stream(
    source: StrPath | Clip,
    model: StrPath | models.Model = "default",
    audio: str = "auto",
    projection: str = "auto",
    *,
    stereo: str = "auto",
    sound: StrPath | None = None,
    fps: float | None = None,
    device: str = "cpu",
) -> Iterator[tuple[float, Map]]:
    """The maps of `predict` with their times, one frame after another, in constant memory."""
    clip = as_clip(source, audio=audio, projection=projection, stereo=stereo, sound=sound, fps=fps, device=device)
    return interpolate(_estimates(clip, model))


def sound_map(source: StrPath | Clip, audio: str = "auto", projection: str = "auto") -> Saliency:
    """Where ambisonic sound comes from, twelve times a second. The file needs no picture."""
    from gazecast.models.sound_direction import direction_estimates

    clip = as_clip(source, audio=audio, projection=projection)
    return Saliency.collect(direction_estimates(clip), clip.surface, provenance(clip, "sound direction"), clip.sources)


def as_clip(source: StrPath | Clip, **options: Any) -> Clip:
    return source if isinstance(source, Clip) else open_clip(source, **options)


def check_match(clip: Clip, result: Saliency) -> None:
    """Refuse maps that cannot be of this clip."""
    if clip.surface.name != result.surface.name:
        raise UsageError(
            f"The maps lie on the {result.surface.name}, but {clip.path} reads as {clip.layout.describe()}. "
            "Pass the projection that they were made with."
        )
    if abs(clip.surface.aspect / result.surface.aspect - 1) > 0.03:
        raise InputError(f"The maps have another shape than {clip.path}. They may be of another video.")
    if abs((end := float(clip.frame_times()[-1])) - result.times[-1]) > 0.25:
        raise InputError(
            f"The maps end at {result.times[-1]:.2f} s, and {clip.path} at {end:.2f} s. Predict them anew."
        )


def provenance(clip: Clip, model: StrPath | models.Model) -> dict[str, Any]:
    name = Path(model).name if isinstance(model, str | PathLike) else type(model).__name__
    found = {name: finding.value for name, finding in clip.findings().items()}
    return {"gazecast": __version__, "model": name, "source": clip.path.name, "sound": "none", **found}


def _estimates(clip: Clip, model: StrPath | models.Model) -> Iterator[Estimate]:
    return models.create(model).estimates(clip)
