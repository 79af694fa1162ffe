"""Recordings and their media, joined into stimuli with fixations."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

import numpy as np

from gazecast.datasets.dataset import Stimulus, stem_of
from gazecast.datasets.ground_truth import Fixations
from gazecast.datasets.trials import TrialGaze, on_media_clock, trial_gaze, width_deg_of
from gazecast.errors import InputError, UsageError
from gazecast.eyetracking.logs import Recording
from gazecast.eyetracking.options import Lengths, Setup
from gazecast.eyetracking.screen import USUAL_SCREEN, USUAL_WIDTH_DEG, check_inside, completed_screen, smallest_screen
from gazecast.files import VIDEO_SUFFIXES
from gazecast.geometry import Plane, Sphere, Surface
from gazecast.media import Clip, open_clip
from gazecast.media.video.folders import STILL_SUFFIXES, named_in
from gazecast.progress import Reporter

_SPHERE_SIZE = (3600, 1800)  # for 360 gaze without its media


@dataclass(frozen=True)
class Viewed:
    """A stimulus with the gaze of the trials that stay, and all its trials."""

    stimulus: Stimulus
    trials: list[TrialGaze]


def assemble(recordings: Iterable[Recording], media: Path | None, setup: Setup, reporter: Reporter) -> list[Viewed]:
    """One for each media that was watched. `media` is one file, or a folder in which they are found by name."""
    named: dict[str, list[Recording]] = defaultdict(list)
    for each in recordings:
        labelled = replace(each, condition=setup.condition or each.condition, group=setup.group or each.group)
        named[PureWindowsPath(each.media).name].append(labelled)
    if media and not media.exists():
        raise InputError(f"{media} does not exist.")
    files = {name: _find(media, name, alone=len(named) == 1, fps=setup.fps) if media else None for name in named}
    if media and not any(files.values()):
        if list(named) == [""]:
            raise InputError(f"The logs name no media to find in {media}. Pass one file, or name them with --trials.")
        listed = ", ".join(repr(name) for name in list(named)[:5])
        raise InputError(f"{media} has none of the media that the logs name ({listed}). Name the files after them.")
    if absent := [name or "''" for name, file in files.items() if media and not file]:
        reporter.note(f"{media} has no media called {', '.join(absent[:8])}{', ...' * (len(absent) > 8)}: left out.")
    by_file: dict[Path | str, list[Recording]] = defaultdict(list)
    for name, own in named.items():
        if files[name] or not media:
            by_file[files[name] or name or "media"] += own
    everything = [each for own in by_file.values() for each in own]
    if setup.method == "tracker" and all(
        each.ends is None and np.isnan(each.fixation_ids).all() for each in everything
    ):
        raise InputError(f"{everything[0].path} holds no fixations of the tracker's own. Choose another --method.")
    fallback = setup.size or (None if media else _assumed_size(everything, setup, reporter))
    prepared = [_Showings.of(source, own, setup, fallback) for source, own in by_file.items()]
    _check_ranges(prepared, setup)
    viewed = [each.viewed(setup) for each in prepared]
    _note_assumptions(viewed, setup, reporter)
    return viewed


def _find(media: Path, name: str, *, alone: bool, fps: float | None) -> Path | None:
    suffixes, stem = STILL_SUFFIXES | VIDEO_SUFFIXES, stem_of(name).removesuffix(".xvd")
    if media.is_file():
        return media if alone or not name or stem.casefold() == media.stem.casefold() else None
    if name and (media / name).exists() and name != "..":
        return media / name
    padded = (named_in(media, stem.zfill(width), suffixes) for width in range(6 if stem.isdigit() else 1))
    return next(filter(None, padded), media if alone and fps else None)


def _logged_size(recording: Recording, setup: Setup) -> Lengths | None:
    """Of the picture as it was shown, where its file is not at hand."""
    screen, placement = completed_screen(setup.screen, recording.screen), recording.placement
    placed = placement[2:4] if placement and not np.isnan(placement.width + placement.height) else None
    size = (screen.picture or ())[2:] or placed or screen.pixels
    return tuple(max(1, round(side)) for side in size) if size else None


def _assumed_size(recordings: list[Recording], setup: Setup, reporter: Reporter) -> Lengths | None:
    """For the flat pictures of which neither the user nor the log gives any size."""
    unsized = [each for each in recordings if each.space != "sphere" and not _logged_size(each, setup)]
    if not unsized or setup.projection not in ("auto", "flat"):
        return None
    pixels = [each for each in unsized if each.space == "pixels"]
    if any(any(each.origin) for each in pixels):
        raise UsageError(f"{pixels[0].path} does not count from the top left. Pass --media, --size or --screen.")
    size = smallest_screen(np.concatenate([each.points for each in pixels])) if pixels else USUAL_SCREEN
    reporter.note(
        f"The picture is taken to fill a screen of {size[0]}×{size[1]}; --media, --size or --screen set that."
    )
    return size


@dataclass(frozen=True)
class _Showings:
    """The recordings of one media, and what is known of it."""

    source: Path | str
    recordings: list[Recording]
    surface: Surface
    size: Lengths
    projection: str
    clip: Clip | None

    @classmethod
    def of(cls, source: Path | str, recordings: list[Recording], setup: Setup, fallback: Lengths | None) -> "_Showings":
        first = recordings[0]
        if isinstance(source, Path):
            clip = _open(source, setup, first)
            return cls(source, recordings, clip.surface, clip.layout.picture_shape[::-1], clip.layout.projection, clip)
        if first.space == "sphere" or setup.projection not in ("auto", "flat"):
            projection = "equirectangular" if setup.projection == "auto" else setup.projection
            return cls(source, recordings, Sphere(), setup.size or _SPHERE_SIZE, projection, None)
        size = setup.size or _logged_size(first, setup) or fallback
        assert size is not None
        if not setup.size:  # the picture's own size is not known, so a place that depends on it is not either
            recordings = [
                replace(r, placement=None) if r.placement and np.isnan(r.placement.width) else r for r in recordings
            ]
        return cls(source, recordings, Plane(size[0] / size[1]), size, "flat", None)

    def viewed(self, setup: Setup) -> Viewed:
        source, clip = self.source, self.clip
        is_still = clip.kind == "still" if clip else Path(source).suffix.lower() in STILL_SUFFIXES
        timed = [on_media_clock(each, setup, clip, is_still=is_still) for each in self.recordings]
        trials = [trial_gaze(each, setup, self.surface, self.size, clip, is_still=is_still) for each in timed]
        everything = Fixations.joined([trial.fixations for trial in trials])
        if clip and not is_still and len(everything):
            _check_times(clip, everything, timed[0].path)
        kept = Fixations.joined([trial.fixations.where(slice(0 if trial.exclusion else None)) for trial in trials])
        last = float((kept.start_s + kept.duration_s).max(initial=0))
        if is_still:
            span = 0.0, 0.0
        elif clip:
            span = clip.start_s, max(clip.start_s, min(clip.start_s + (clip.duration_s or np.inf), last))
        else:
            span = 0.0, last
        name = source.name if isinstance(source, Path) else source
        widths = [width for each in timed if (width := width_deg_of(each, setup, self.size))]
        stimulus = Stimulus(
            name,
            source if isinstance(source, Path) else Path("media", name),
            kept,
            self.projection,
            tuple(map(round, self.size)),
            span,
            fps=setup.fps if clip and clip.files else None,
            width_deg=float(np.median(widths)) if widths else None,
        )
        return Viewed(stimulus, trials)


def _open(path: Path, setup: Setup, recording: Recording) -> Clip:
    clip = open_clip(path, audio="mute", projection=setup.projection, fps=setup.fps)
    if recording.space != "sphere" or isinstance(clip.surface, Sphere):
        return clip
    if setup.projection == "flat":
        raise UsageError(f"{recording.path} holds directions on a sphere, which a flat picture cannot show.")
    return open_clip(path, audio="mute", projection="360", fps=setup.fps)


def _check_times(clip: Clip, fixations: Fixations, log: Path) -> None:
    start, end = clip.start_s, clip.start_s + (clip.duration_s or np.inf)
    ends = fixations.start_s + fixations.duration_s
    if np.mean((fixations.start_s > end) | (ends < start)) > 0.5:
        raise InputError(
            f"{log}: most gaze lies outside the {clip.duration_s:.1f} s of {clip.path.name}, up to {ends.max():.1f} s. "
            "The time unit, the media or the onset may be wrong: see --time-unit, --trials and --offset."
        )


def _check_ranges(prepared: list[_Showings], setup: Setup) -> None:
    """Refuse coordinates that cannot be what they are taken for. All trials are pooled, so one bad one does not."""
    pooled = defaultdict(list)
    for showings in prepared:
        for each in showings.recordings:
            extent = completed_screen(setup.screen, each.screen).pixels
            is_stated = each.screen.pixels and not setup.screen.pixels
            if each.space == "pixels" and not is_stated and not each.placement:
                pooled[extent or showings.size, "screen" if extent else "picture"].append(each)
            elif each.space != "pixels" and each.reader.name.startswith(("plain", "mapped")):
                pooled[(1, 1), ""].append(each)
    for (size, what), own in pooled.items():
        path, shares = own[0].path, np.concatenate([each.points / size + each.origin for each in own])
        if not what:
            check_inside(path, shares, 1, "the range of shares, 0 to 1", "If they are pixels, map them to x and y")
            continue
        known = np.abs(np.concatenate([each.points[~np.isnan(each.points).any(axis=1)] for each in own]))
        if len(known) and np.quantile(known, 0.95) <= 2:
            raise InputError(f"{path}: the pixels are nearly all below 2. If they are shares, map them to u and v.")
        whole = f"the {size[0]:g}×{size[1]:g} {what}"
        check_inside(path, shares, size[0] / size[1], whole, "Pass the screen's size with --screen")


def _note_assumptions(viewed: list[Viewed], setup: Setup, reporter: Reporter) -> None:
    recordings = [trial.recording for each in viewed for trial in each.trials]
    # The same remark on many files is made once.
    remarks = {note.replace(str(each.path), ""): note for each in reversed(recordings) for note in each.notes}
    for note in list(remarks.values())[-5:]:
        reporter.note(note)
    moved = Counter(each.path for each in recordings if each.basis in ("first row", "first fixation"))
    if moved:
        others = f" and {len(moved) - 1} more" * (len(moved) > 1)
        reporter.note(
            f"{next(iter(moved))}{others}: the times are not on the media's clock, so each trial starts at its first "
            "row. --trials or --onset-message give the true onsets."
        )
    unplaced = any(
        each.space == "screen" and not completed_screen(setup.screen, each.screen).pixels for each in recordings
    )
    if unplaced and any(each.stimulus.path.exists() for each in viewed):
        reporter.note("The picture is taken to fill the screen; --screen and --picture set that.")
    if any(each.stimulus.projection == "flat" and not each.stimulus.width_deg for each in viewed):
        reporter.note(f"The picture is taken to span {USUAL_WIDTH_DEG:.0f}°; --screen-cm and --distance-cm set that.")
