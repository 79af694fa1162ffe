"""Making the page on which a clip and its maps can be explored."""

from collections.abc import Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any, Unpack, cast

from gazecast.datasets.dataset import Dataset
from gazecast.datasets.ground_truth import Fixations
from gazecast.datasets.layouts import open_dataset
from gazecast.errors import InputError, UsageError
from gazecast.files import StrPath, suffix_of
from gazecast.jobs.maps import ResolvedInput, SavedResult, is_result, resolve_input
from gazecast.lists import listed
from gazecast.media import Clip
from gazecast.media.encoding.browser import has_playable_picture, plays_as_it_is
from gazecast.models import Model, create, name_of
from gazecast.models.default import DefaultModel
from gazecast.models.sound_direction import direction_estimates
from gazecast.options import ReadOptions
from gazecast.outputs import OutputGuard
from gazecast.progress import Reporter, tracked
from gazecast.reports.viewer.analysis import Analysis, analyse_for_page
from gazecast.reports.viewer.gaze import fixations_on
from gazecast.reports.viewer.layers import MapLayer, sound_layer
from gazecast.reports.viewer.page import Contents, Pane, write_page
from gazecast.reports.viewer.playback import write_playback
from gazecast.saliency import Saliency

MOST_RESULTS = 2
LINKED_FROM_S = 600
LONGEST_EMBEDDED_S = 3600
LONGEST_S = 4 * 3600
LARGEST_EMBEDDED_COPY = 100_000_000  # bytes; a larger file is encoded again, smaller, so that its page opens quickly


def view(
    source: SavedResult | Clip,
    out: StrPath,
    *,
    maps: SavedResult | Sequence[SavedResult] = (),
    models: StrPath | Model | Sequence[StrPath | Model] = (),
    gaze: StrPath | Dataset | None = None,
    names: str | Sequence[str] = (),
    link: bool | None = None,
    force: bool = False,
    reporter: Reporter | None = None,
    **options: Unpack[ReadOptions],
) -> None:
    """Write an HTML page that plays a clip with its maps, sound direction and speakers, and works offline.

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
        A data set with real gaze on this clip, or its folder. The page then shows the fixations and each map's score.
    names
        What to call person 1, person 2 and so on: with commas, or in a list.
    link
        Whether the video stays a file beside the page, and is not held inside it. By default, a video of over ten
        minutes does. That file is the source if browsers can play it and it lies there, or else ``<page>.video.mp4``.
    force
        Replace outputs that are read-only, edited or not gazecast's own.
    reporter
        Told of progress, guesses and outputs.
    **options
        How to read the input; see `ReadOptions`.

    Raises
    ------
    InputError
        If the input cannot be read, is too long, or is not the one that the maps or the gaze are of.
    OutputError
        If an output cannot be written, or would replace something that only `force` may.
    UsageError
        If an argument has a value that it cannot take.

    Examples
    --------
    >>> gazecast.view("talk.mp4", "talk.html", models="default,itti")
    """
    reporter, page = reporter or Reporter(), Path(out)
    suffix_of(page, (".html", ".htm"), "kind of output")
    saved = [maps] if isinstance(maps, str | PathLike | Saliency) else list(maps)
    chosen: list[StrPath | Model] = listed(cast(Any, models))
    count = is_result(source) + len(saved) + len(chosen)
    if count > MOST_RESULTS:
        raise UsageError(f"The page shows one or two sets of maps, not {count}.")
    resolved = resolve_input(source, *saved, reporter=reporter, most=MOST_RESULTS, **options)
    clip = resolved.clip
    linked = _is_linked(clip, link)
    copy = has_playable_picture(clip) and (linked or clip.path.stat().st_size <= LARGEST_EMBEDDED_COPY)
    is_beside = clip.path.parent.resolve() == page.parent.resolve()
    links_source = linked and copy and is_beside and plays_as_it_is(clip)
    video = page.with_suffix(".video.mp4") if linked and not links_source else None
    guard = OutputGuard(resolved.files, named=[page], implied=[video], force=force, reporter=reporter)
    fixations = fixations_on(clip, open_dataset(gaze)) if gaze else None

    panes, analysis = _panes(resolved, chosen if count else ["default"], fixations, reporter)
    has_direction = clip.track and clip.track.has_direction
    direction = sound_layer(clip.surface, direction_estimates(clip)) if has_direction else None
    called = [str(name).strip() for name in (names.split(",") if isinstance(names, str) else names)]
    with ExitStack() as stack:
        draft = stack.enter_context(guard.writing(page))
        media = clip.path
        if not links_source:
            media = stack.enter_context(guard.writing(video)) if video else draft.with_name("media")
            write_playback(media, clip, reporter.task(page), copy=copy)
        write_page(draft, Contents(clip, panes, analysis, direction, fixations, called), video or media, linked=linked)
    if linked:
        reporter.note(f"{page} plays {(video or clip.path).name} from its own folder. Pass the two on together.")


def _is_linked(clip: Clip, link: bool | None) -> bool:
    """Whether the video stays outside the page. A still never does."""
    length_s = clip.duration_s
    if length_s > LINKED_FROM_S:  # a broadcast's stated length may span a jump of its clock
        length_s = clip.frame_times()[-1] - clip.start_s
    if length_s > LONGEST_S:
        raise InputError(f"{clip.path} lasts over four hours, which is too long for a page. Use predict --overlay.")
    if length_s > LONGEST_EMBEDDED_S and link is False:
        raise InputError(f"{clip.path} lasts over an hour, which a browser cannot hold in one page. Use --link.")
    return clip.fps is not None and bool(length_s > LINKED_FROM_S if link is None else link)


def _panes(
    resolved: ResolvedInput, chosen: list[StrPath | Model], fixations: Fixations | None, reporter: Reporter
) -> tuple[list[Pane], Analysis]:
    """The saved maps and each model's. The people come from the default model's own pass if it is among them."""
    clip = resolved.clip
    predicted: list[Pane] = []
    analysis: Analysis | None = None
    for choice, model in [(choice, create(choice)) for choice in chosen]:
        if isinstance(model, DefaultModel):
            own = analyse_for_page(clip, model, fixations, reporter.task(clip.path))
            predicted.append(Pane(name_of(choice), own.heard, own.muted))
            analysis = analysis or own
        else:
            estimates = tracked(model.estimates(clip), clip, reporter.task(clip.path))
            predicted.append(Pane(name_of(choice), MapLayer(clip.surface, fixations).extend(estimates)))
    analysis = analysis or analyse_for_page(clip, DefaultModel(), fixations, reporter.task(clip.path))
    loaded = []
    for result in resolved.saved:
        layer = MapLayer(clip.surface, fixations).extend(result.estimates())
        muted = analysis.muted if layer.agrees_with(analysis.heard) else None
        loaded.append(Pane(str(result.provenance.get("model", "maps")), layer, muted))
    return _told_apart([*loaded, *predicted], resolved), analysis


def _told_apart(panes: list[Pane], resolved: ResolvedInput) -> list[Pane]:
    """Panes of one model get what differs between them in their labels, but never a folder's name."""
    if len({pane.label for pane in panes}) == len(panes):
        return panes
    predicted = len(panes) - len(resolved.saved)
    files = [result.file.name if result.file else "given maps" for result in resolved.saved]
    hears = [result.provenance.get("sound", "none") != "none" for result in resolved.saved]
    hears += [resolved.clip.track is not None] * predicted
    candidates = (
        files + ["predicted for this page"] * predicted,
        ["with sound" if heard else "without sound" for heard in hears],
        ["first", "second"],
    )
    remarks = next(each for each in candidates if len(set(each)) == len(panes))
    return [pane._replace(label=f"{pane.label} ({remark})") for pane, remark in zip(panes, remarks, strict=True)]
