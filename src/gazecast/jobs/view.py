"""Making the page on which a clip and its maps can be explored."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Unpack, cast

import pandas as pd

from gazecast.datasets.dataset import Dataset
from gazecast.datasets.layouts import open_dataset
from gazecast.errors import InputError, UsageError, one_of
from gazecast.files import StrPath
from gazecast.jobs.maps import SavedResult, is_result, resolve_input
from gazecast.lists import listed
from gazecast.media import Clip
from gazecast.models import Model, create
from gazecast.models.default import DefaultModel
from gazecast.options import ReadOptions
from gazecast.outputs import OutputGuard
from gazecast.prediction import predict, predict_with_speakers, sound_map, speakers
from gazecast.progress import Progress, Reporter
from gazecast.reports.viewer import write_viewer
from gazecast.saliency import Saliency

LONGEST_S = 3600
MOST_RESULTS = 2


def view(
    source: SavedResult | Clip,
    out: StrPath,
    *,
    maps: SavedResult | Sequence[SavedResult] = (),
    models: StrPath | Model | Sequence[StrPath | Model] = (),
    gaze: StrPath | Dataset | None = None,
    force: bool = False,
    reporter: Reporter | None = None,
    **options: Unpack[ReadOptions],
) -> None:
    """Write one HTML page that holds a clip with its maps, sound direction and speakers, and works offline.

    Parameters
    ----------
    source
        A video, a still, a folder of frames, a clip from `open_clip`, or a saved result whose clip can be found.
    out
        The HTML file.
    maps
        Results of this clip, or their files.
    models
        Models to predict with: names, with commas or in a list, files or objects. Two of these and `maps` together
        stand side by side. With neither, the default model is used.
    gaze
        A data set with real gaze on this clip, or its folder.
    force
        Replace outputs that are read-only, edited or not gazecast's own.
    reporter
        Told of progress, guesses and outputs.
    **options
        How to read the input; see `ReadOptions`.

    Raises
    ------
    InputError
        If the input cannot be read, lasts over an hour, or is not the one that the maps were made from.
    OutputError
        If an output cannot be written, or would replace something that only `force` may.
    UsageError
        If an argument has a value that it cannot take.

    Examples
    --------
    >>> gazecast.view("talk.mp4", "talk.html", models="default,itti")
    """
    reporter = reporter or Reporter()
    one_of(Path(out).suffix, (".html", ".htm"), "kind of output")
    saved = [maps] if isinstance(maps, str | PathLike | Saliency) else list(maps)
    chosen: list[StrPath | Model] = listed(cast(Any, models))
    count = is_result(source) + len(saved) + len(chosen)
    if count > MOST_RESULTS:
        raise UsageError(f"The page shows one or two sets of maps, not {count}.")
    resolved = resolve_input(source, *saved, reporter=reporter, most=MOST_RESULTS, **options)
    clip = resolved.clip
    guard = OutputGuard(resolved.files, named=[out], force=force, reporter=reporter)
    if clip.duration_s > LONGEST_S and clip.frame_times()[-1] - clip.start_s > LONGEST_S:
        raise InputError(
            f"{clip.path} lasts over an hour, which a browser cannot hold in one page. Use predict --overlay."
        )
    fixations = open_dataset(gaze)[clip.path.name].fixations if gaze else None
    predicted, faces = _analyse(clip, chosen if count else ["default"], reporter.task(clip.path))
    direction = sound_map(clip) if clip.track and clip.track.has_direction else None
    with guard.writing(out) as draft:
        write_viewer(draft, clip, [*resolved.saved, *predicted], direction, faces, fixations, reporter.task(Path(out)))


def _analyse(clip: Clip, chosen: list[StrPath | Model], progress: Progress) -> tuple[list[Saliency], pd.DataFrame]:
    """Each model's maps, and the speakers, which come from the default model's own pass if it is among them."""
    results, faces = [], None
    for model in chosen:
        if faces is None and isinstance(create(model), DefaultModel):
            result, faces = predict_with_speakers(clip, model, progress)
        else:
            result = predict(clip, model, progress=progress)
        results.append(result)
    return results, speakers(clip, progress=progress) if faces is None else faces
