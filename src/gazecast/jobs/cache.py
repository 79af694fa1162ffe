"""Which of an input's outputs a batch need not make again, and which it may replace."""

from hashlib import sha256
from pathlib import Path
from typing import Any

from gazecast import models
from gazecast.errors import OutputError
from gazecast.files import StrPath, stamp
from gazecast.jobs.batch import Batch
from gazecast.jobs.inputs import Input
from gazecast.matching import source_digest
from gazecast.options import ReadOptions, non_default
from gazecast.outputs import is_as_written, read_record
from gazecast.saliency.file import provenance_of
from gazecast.saliency.sources import recorded_source


def settings_digest(model: StrPath | models.Model, options: ReadOptions) -> str:
    """Changes when the maps of an unchanged input may. The device makes no difference to them."""
    settings: dict[str, Any] = dict(non_default(options | {"device": "cpu"}))
    if "sound" in settings:
        settings["sound"] = source_digest(Path(settings["sound"]))
    return _short_digest((models.version_of(model), settings))


def cache_key(batch: Batch, content_digest: object) -> str:
    """Is the same for all that is made from an input of that content with the batch's settings."""
    return _short_digest((content_digest, batch.settings_digest))


def up_to_date(batch: Batch, item: Input) -> list[Path]:
    """The outputs that were made from this input, as it is now, with these settings. The result comes first."""
    result_path, *rendered = batch.possible_outputs(item)
    if batch.force or not item.path.exists():
        return []
    check_same_input(batch, item)
    provenance = provenance_of(result_path)
    if not provenance or provenance.get("settings") != batch.settings_digest:
        return []
    if not _has_same_content(item.path, result_path, provenance):
        return []
    key = cache_key(batch, provenance.get("source_digest"))
    return [result_path, *(path for path in rendered if read_record(path).get("key") == key and is_as_written(path))]


def check_same_input(batch: Batch, item: Input) -> None:
    """Refuse to replace the result of another input that has the same name, unless forced."""
    result_path = batch.result_path(item)
    provenance = None if batch.force else provenance_of(result_path)
    if not provenance:
        return
    if not (
        _has_same_place(item.path, result_path, provenance) or _has_same_content(item.path, result_path, provenance)
    ):
        raise OutputError(
            f"{result_path} was not made from {item.path}. Choose another --out, or replace it with --force."
        )


def is_unrecorded_result(path: Path) -> bool:
    """Whether a file shows itself to be gazecast's, though its record was left behind or never made."""
    return not read_record(path) and bool(provenance_of(path))


def _has_same_place(source: Path, result_path: Path, provenance: dict[str, Any]) -> bool:
    if "source_path" in provenance:  # as results without a digest have it
        return (result_path.parent / str(provenance["source_path"])).resolve() == source.resolve()
    return recorded_source(result_path) == source.resolve()


def _has_same_content(source: Path, result_path: Path, provenance: dict[str, Any]) -> bool:
    """An input that has not been touched is not read again."""
    if "source_digest" not in provenance:
        return provenance.get("source_state") == _short_digest(stamp(source))
    untouched = read_record(result_path).get("source_stamp") == stamp(source, strict=True)
    if untouched and _has_same_place(source, result_path, provenance) and is_as_written(result_path):
        return True
    return provenance["source_digest"] == source_digest(source)


def _short_digest(value: object) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:16]
