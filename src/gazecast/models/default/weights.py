"""The default model's weights, and their file."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from gazecast.errors import InputError
from gazecast.files import atomic
from gazecast.geometry import Surface
from gazecast.models.default.cue import Gain, Positive, Share
from gazecast.models.default.cues import CUES
from gazecast.perception.runtime import WEIGHTS

FILE = "cues.json"
VERSION = 2
SETTINGS = ("plane video", "sphere video", "plane still", "sphere still")
# Version 1 had one flat list of weights for each setting.
_VERSION_1 = {
    "appearance": ("appearance", "exponent"),
    "motion": ("motion", "exponent"),
    "slow": ("motion", "slow"),
    "motion_memory_s": ("motion", "memory_s"),
    "sound": ("direction", "gain"),
    "speaker": ("speaker", "talking"),
    "turn_s": ("speaker", "turn_s"),
    "pause_s": ("speaker", "pause_s"),
}

# Its weights were fitted without these cues, which would count movement, the centre and faces twice.
_OFF_IN_VERSION_1 = {"temporal": {"exponent": 0.0}, "recentring": {"pull": 0.0}, "faces": {"core": 0.0}}


@dataclass
class FusionWeights:
    """How the sum of the cues becomes a density."""

    name: ClassVar[str] = "fusion"
    fitted: ClassVar[tuple[str, ...]] = ("prior", "inertia_s", "blur", "spread", "stray")
    in_stills: ClassVar[bool] = True

    prior: Gain = 2.5  # the pull of the centre or the equator
    inertia_s: Positive = 0.2
    blur: Share = 0.012  # in picture widths; on a screen, the half degree by which trackers and eyes miss
    spread: Share = 0.1  # the share of gaze that lands around its target instead of on it
    reach: Share = 0.04  # how far around, in picture widths
    stray: Share = 0.01  # the share that follows the prior alone


# For one kind of media: each cue, and the fusion's own weights, by name.
Weights = dict[str, Any]


def setting_of(surface: Surface, *, still: bool) -> str:
    """The kind of media, each of which has weights of its own."""
    return f"{surface.name} {'still' if still else 'video'}"


def parts_in_use(setting: str, weights: Weights) -> list[Any]:
    """The cues that can say something about this kind of media, and the fusion's own weights."""
    return [part for part in weights.values() if part.in_stills or setting.endswith("video")]


def read_weights(path: Path = WEIGHTS / FILE) -> dict[str, Weights]:
    """By setting. A weight that the file does not name keeps its shipped value."""
    try:
        shipped, stored = _stored(WEIGHTS / FILE), _stored(path)
        return {setting: _checked(shipped[setting], stored[setting]) for setting in SETTINGS}
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError, msgspec.MsgspecError) as error:
        raise InputError(f"{path} does not hold the default model's cue weights ({error}).") from error


def write_weights(settings: dict[str, Weights], path: Path) -> None:
    """With four significant digits."""
    stored = {
        setting: {part.name: _rounded(asdict(part)) for part in parts_in_use(setting, weights)}
        for setting, weights in settings.items()
    }
    with atomic(path) as draft:
        draft.write_text(json.dumps({"format_version": VERSION, "settings": stored}, indent=2) + "\n")


def _rounded(values: dict[str, Any]) -> dict[str, Any]:
    return {key: _rounded(value) if isinstance(value, dict) else float(f"{value:.4g}") for key, value in values.items()}


def _stored(path: Path) -> dict[str, Any]:
    document = json.loads(path.read_bytes())
    version = document.get("format_version", 1)
    if version > VERSION:
        raise InputError(f"{path} has format version {version}; this gazecast reads up to {VERSION}. Upgrade it.")
    if version == 1:
        return {setting: _from_version_1(weights) for setting, weights in document["settings"].items()}
    return document["settings"]


def _from_version_1(flat: dict[str, float]) -> dict[str, dict[str, float]]:
    nested = {part: dict(values) for part, values in _OFF_IN_VERSION_1.items()}
    for old_name, value in flat.items():
        part, name = _VERSION_1.get(old_name, (FusionWeights.name, old_name))
        nested.setdefault(part, {})[name] = value
    return nested


def _checked(shipped: dict[str, Any], stored: dict[str, Any]) -> Weights:
    kinds: dict[str, Any] = {cue.name: cue for cue in CUES} | {FusionWeights.name: FusionWeights}
    unknown = [
        f"{part} {name}"
        for part, values in stored.items()
        for name in values
        if part not in kinds or name not in kinds[part].__dataclass_fields__
    ]
    if unknown:
        raise ValueError(f"there is no weight called {unknown[0]}")
    return {
        part: msgspec.convert({**shipped.get(part, {}), **stored.get(part, {})}, kind) for part, kind in kinds.items()
    }
