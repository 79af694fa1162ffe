"""Predicting one input of a batch, and writing those of its outputs that are not up to date."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from gazecast.errors import InputError, OutputError
from gazecast.files import stamp
from gazecast.jobs.batch import Batch, Outcome
from gazecast.jobs.cache import cache_key, check_same_input, is_unrecorded_result
from gazecast.jobs.chunks import Chunk, joined
from gazecast.jobs.inputs import Input
from gazecast.media import Clip, open_clip
from gazecast.outputs import OutputGuard
from gazecast.prediction import predict, provenance
from gazecast.progress import Reporter
from gazecast.reports.heat import limited_shape
from gazecast.reports.overlay import draw_heat, overlay_suffix
from gazecast.reports.pngs import check_replaceable, draw_frames
from gazecast.saliency import Saliency, load
from gazecast.saliency.file import write_result
from gazecast.saliency.sources import source_note


def write_outputs(batch: Batch, item: Input, kept: list[Path], chunks: Sequence[Chunk], reporter: Reporter) -> Outcome:
    """Write all but the outputs that are `kept`. The maps come from the `chunks`, if there are any."""
    outputs = list(kept)
    try:
        for path in _written(batch, item, kept, chunks, reporter):
            outputs.append(path)
    except (InputError, OutputError) as error:
        return Outcome(item.path, tuple(outputs), error)
    return Outcome(item.path, tuple(outputs))


def guard_outputs(batch: Batch, item: Input, clip: Clip, kept: list[Path], reporter: Reporter) -> OutputGuard:
    """Check the outputs that are to be written."""
    result_path, frames_path = batch.result_path(item), batch.frames_path(item)
    wanted = {result_path, batch.overlay_path(item, overlay_suffix(clip)), frames_path} - {*kept}
    if frames_path and frames_path in wanted:
        check_replaceable(frames_path)
    own = wanted & {result_path} if is_unrecorded_result(result_path) else set()
    return OutputGuard(clip.sources, named=own, implied=wanted - own, force=batch.force, reporter=reporter)


def _written(
    batch: Batch, item: Input, kept: list[Path], chunks: Sequence[Chunk], reporter: Reporter
) -> Iterator[Path]:
    """Each output, as soon as it is complete."""
    clip = open_clip(item.path, **batch.options_for(item))
    guard = guard_outputs(batch, item, clip, kept, reporter)
    reporter.guessed(clip.guesses())

    result_path = batch.result_path(item)
    if result_path in kept:
        result = load(result_path)
    else:
        # Taken before the work, during which the input may change.
        notes = source_note(item.path, result_path) | {"source_stamp": stamp(item.path, strict=True)}
        result = _predicted(batch, clip, chunks, reporter)
        # Another run may meanwhile have written a result of that name.
        with guard.writing(result_path, notes=notes, check=partial(check_same_input, batch, item)) as draft:
            write_result(draft, result)
        yield result_path

    notes = {"key": cache_key(batch, result.provenance["source_digest"])}
    overlay_path = batch.overlay_path(item, overlay_suffix(clip))
    if overlay_path and overlay_path not in kept:
        with guard.writing(overlay_path, notes=notes) as draft:
            draw_heat(clip, result, draft, reporter.task(overlay_path))
        yield overlay_path

    frames_path = batch.frames_path(item)
    if frames_path and frames_path not in kept:
        with guard.writing(frames_path, notes=notes) as draft:
            draw_frames(result, draft, limited_shape(clip.layout.picture_shape), reporter.task(frames_path))
        yield frames_path


def _predicted(batch: Batch, clip: Clip, chunks: Sequence[Chunk], reporter: Reporter) -> Saliency:
    if chunks:
        result = Saliency.collect(joined(chunks), clip.surface, provenance(clip, batch.model), clip.sources)
    else:
        result = predict(clip, batch.model, progress=reporter.task(clip.path))
    result.provenance["settings"] = batch.settings_digest
    return result
