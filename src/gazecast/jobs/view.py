"""Making the page on which a clip and its maps can be explored."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from gazecast.datasets.dataset import Dataset
from gazecast.datasets.layouts import open_dataset
from gazecast.errors import InputError, UsageError, one_of
from gazecast.files import StrPath, atomic, protect
from gazecast.jobs.maps import Maps, Subject
from gazecast.media import Clip
from gazecast.prediction import sound_map, speakers
from gazecast.progress import Reporter
from gazecast.reports.viewer import write_viewer
from gazecast.saliency import Saliency

LONGEST_S = 3600


def view(
    source: Maps | Clip,
    out: StrPath,
    *,
    maps: Maps | Sequence[Maps] = (),
    models: str | Sequence[StrPath] = (),
    gaze: StrPath | Dataset | None = None,
    reporter: Reporter | None = None,
) -> None:
    """Write one HTML file that holds everything. Two maps or models stand side by side; `gaze` is a data set."""
    reporter, saved = reporter or Reporter(), [maps] if isinstance(maps, str | PathLike | Saliency) else list(maps)
    named = [name.strip() for name in models.split(",") if name.strip()] if isinstance(models, str) else list(models)
    one_of(Path(out).suffix, (".html", ".htm"), "kind of output")
    first = Subject.of(source, None, "default", reporter)
    subjects = [Subject(first.clip, each, "") for each in (first.maps, *saved) if each is not None]
    subjects = [*subjects, *(Subject(first.clip, None, name) for name in named)] or [first]
    if len(subjects) > 2:
        raise UsageError(f"The page shows one or two sets of maps, not {len(subjects)}.")
    protect([each for subject in subjects for each in subject.inputs], out)
    if (clip := first.clip).duration_s > LONGEST_S and clip.frame_times()[-1] - clip.start_s > LONGEST_S:
        raise InputError(
            f"{clip.path} lasts over an hour, which a browser cannot hold in one page. Use predict --overlay."
        )
    fixations = open_dataset(gaze)[clip.path.name].fixations if gaze else None
    results = [subject.result(reporter) for subject in subjects]
    direction = sound_map(clip) if clip.track and clip.track.has_direction else None
    faces = speakers(clip, progress=reporter.task(Path("speakers")))
    with atomic(out) as draft:
        write_viewer(draft, clip, results, direction, faces, fixations, reporter.task(Path(out)))
    reporter.wrote(Path(out))
