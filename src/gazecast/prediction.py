"""The library's main calls: a file in, maps out."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Unpack

from gazecast import __version__, models
from gazecast.files import StrPath
from gazecast.geometry import Map
from gazecast.matching import source_digest
from gazecast.media import Clip, open_clip
from gazecast.options import ReadOptions, to_save
from gazecast.progress import Progress, tracked
from gazecast.saliency import Saliency, interpolate

if TYPE_CHECKING:
    import pandas as pd

    from gazecast.active_speaker.detector import AnalysedFrame


def predict(
    source: StrPath | Clip,
    model: StrPath | models.Model = "default",
    *,
    progress: Progress | None = None,
    **options: Unpack[ReadOptions],
) -> Saliency:
    """Predict where people will look.

    Parameters
    ----------
    source
        A video, a still, a folder of numbered frames, or a clip from `open_clip`.
    model
        A name from ``gazecast models``, a model's file, or a model object.
    progress
        Called now and then with the share of the work that is done.
    **options
        How to read the input; see `ReadOptions`.

    Returns
    -------
    Saliency
        A density of gaze for every frame.

    Raises
    ------
    InputError
        If the input is missing, damaged or of a kind that cannot be read.
    UsageError
        If an argument has a value that it cannot take.

    Examples
    --------
    >>> result = gazecast.predict("talk.mp4", audio="mute")
    >>> density = result.at(0.5)
    """
    clip = open_clip(source, **options)
    estimates = tracked(models.create(model).estimates(clip), clip, progress)
    return Saliency.collect(estimates, clip.surface, provenance(clip, model), clip.sources)


def stream(
    source: StrPath | Clip, model: StrPath | models.Model = "default", **options: Unpack[ReadOptions]
) -> Iterator[tuple[float, Map]]:
    """Give the maps of `predict` one frame after another, in constant memory.

    Parameters
    ----------
    source
        A video, a still, a folder of numbered frames, or a clip from `open_clip`.
    model
        A name from ``gazecast models``, a model's file, or a model object.
    **options
        How to read the input; see `ReadOptions`.

    Returns
    -------
    Iterator
        For each frame, its time in seconds and its density as a float32 array (height, width).

    Raises
    ------
    InputError
        If the input is missing, damaged or of a kind that cannot be read.
    UsageError
        If an argument has a value that it cannot take.

    Examples
    --------
    >>> for time, density in gazecast.stream("talk.mp4"):
    ...     print(time, density.max())
    """
    return interpolate(models.create(model).estimates(open_clip(source, **options)))


def sound_map(source: StrPath | Clip, **options: Unpack[ReadOptions]) -> Saliency:
    """Find where ambisonic sound comes from, twelve times a second.

    Parameters
    ----------
    source
        A 360 video, a sound file, or a clip from `open_clip`.
    **options
        How to read the input; see `ReadOptions`.

    Returns
    -------
    Saliency
        Densities on the sphere, which are uniform for silence and for diffuse sound.

    Raises
    ------
    InputError
        If the input cannot be read, or its sound has no direction.

    Examples
    --------
    >>> heard_from = gazecast.sound_map("room.mp4").at(0.5)
    """
    from gazecast.models.sound_direction import direction_estimates

    clip = open_clip(source, **options)
    return Saliency.collect(direction_estimates(clip), clip.surface, provenance(clip, "sound direction"), clip.sources)


def speakers(
    source: StrPath | Clip, *, progress: Progress | None = None, **options: Unpack[ReadOptions]
) -> "pd.DataFrame":
    """Find the faces, and who is talking.

    Parameters
    ----------
    source
        A video, a still, a folder of numbered frames, or a clip from `open_clip`.
    progress
        Called now and then with the share of the work that is done.
    **options
        How to read the input; see `ReadOptions`.

    Returns
    -------
    pandas.DataFrame
        A row for each face in each frame, with the columns time_s, track, x0, y0, x1, y1, speaking (a probability)
        and person. A track is one face within one shot, and a person holds across cuts and absences.
        Boxes are in pixels of the upright picture: one eye, and equirectangular
        for 360, where a box on the seam reaches past the left or right edge.

    Raises
    ------
    InputError
        If the input is missing, damaged or of a kind that cannot be read.
    UsageError
        If an argument has a value that it cannot take.

    Examples
    --------
    >>> table = gazecast.speakers("talk.mp4")
    >>> talking = table[table["speaking"] > 0.5]
    """
    from gazecast.active_speaker.detector import analyse
    from gazecast.active_speaker.table import SpeakerTable

    clip = open_clip(source, **options)
    table = SpeakerTable(clip.layout)
    timed_frames = ((frame[0].time, frame) for frame in analyse(clip))
    for _, frame in tracked(timed_frames, clip, progress):
        table.add(*frame)
    return table.table()


def predict_with_speakers(
    clip: Clip, model: StrPath | models.Model = "default", progress: Progress | None = None
) -> "tuple[Saliency, pd.DataFrame]":
    """What `predict` and `speakers` give. The default model makes both from one pass over the clip."""
    from gazecast.active_speaker.table import SpeakerTable

    table = SpeakerTable(clip.layout)
    result = predict_recording(clip, model, table.recorded, progress)
    return result, table.table()


def predict_recording(
    clip: Clip,
    model: StrPath | models.Model,
    recorded: "Callable[[Iterable[AnalysedFrame]], Iterable[AnalysedFrame]]",
    progress: Progress | None = None,
) -> Saliency:
    """`predict`, while the analysed frames also go through `recorded`, which must hand each of them on.

    The default model shares that pass over the clip. For any other it is a second one.
    """
    from gazecast.active_speaker.detector import analyse
    from gazecast.models.default import DefaultModel

    created = models.create(model)
    if isinstance(created, DefaultModel):
        estimates = created.fuse(clip, recorded(analyse(clip, created.weights)))
        return Saliency.collect(tracked(estimates, clip, progress), clip.surface, provenance(clip, model), clip.sources)
    result = predict(clip, model, progress=progress)
    times = ((features.time,) for features, _ in recorded(analyse(clip)))
    for _ in tracked(times, clip, progress):
        pass
    return result


def provenance(clip: Clip, model: StrPath | models.Model) -> dict[str, Any]:
    """How a result is made. Results are passed on, so this holds no folder names."""
    found = {name: probed.value for name, probed in clip.properties().items()}
    source = {
        "source": clip.path.resolve().name if clip.path.is_dir() else clip.path.name,
        "source_digest": source_digest(clip.path),
    }
    return {
        "gazecast": __version__,
        "model": models.name_of(model),
        **source,
        "reading": to_save(clip.options),
        "sound": "none",
        **found,
    }
