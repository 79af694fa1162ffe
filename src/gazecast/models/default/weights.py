"""The default model's fitted numbers, and their file."""

import json
from dataclasses import asdict, astuple, dataclass, field
from pathlib import Path

from gazecast.cues.runtime import WEIGHTS
from gazecast.cues.speaking import Odds
from gazecast.errors import InputError
from gazecast.files import atomic
from gazecast.geometry import Surface

FILE = "cues.json"
SETTINGS = ("plane video", "sphere video", "plane still", "sphere still")


@dataclass(frozen=True)
class Weights:
    appearance: float = 1.0  # exponent of the network's density
    prior: float = 2.5
    motion: float = 0.5  # exponent of 1 + relative speed
    slow: float = 0.002  # the speed, in picture widths a second, that starts to count in a still scene
    motion_memory_s: float = 0.3
    inertia_s: float = 0.2
    blur: float = 0.012  # in picture widths; on a screen, the half degree by which trackers and eyes miss
    spread: float = 0.1  # the share of gaze that lands around its target instead of on it
    reach: float = 0.04  # how far around, in picture widths
    stray: float = 0.01  # the share that follows the prior alone
    speaker: float = 1.0  # log gain on a face that is surely talking
    # At a clear sound's very source. No data at hand joins ambisonics with gaze; this gives one heard person among
    # three about 75% of the gaze on people, which lies within what real viewers give a speaker.
    sound: float = 13.0
    turn_s: float = 0.3  # how fast gaze follows a change of speaker
    pause_s: float = 3.0  # how long it stays with one who has stopped

    SHARES = ("spread", "stray")

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            least, most = 1e-6 * name.endswith(("_s", "slow")), 1 if name in (*self.SHARES, "blur", "reach") else 1000
            if not least <= value <= most:
                raise ValueError(f"{name} must lie between {least:g} and {most}")


@dataclass(frozen=True)
class Fitted:
    odds: Odds = field(default_factory=Odds)
    settings: dict[str, Weights] = field(default_factory=dict)  # by `setting_of`

    @classmethod
    def read(cls, folder: Path = WEIGHTS) -> "Fitted":
        return cls.load(folder / FILE)

    @classmethod
    def load(cls, path: Path) -> "Fitted":
        try:
            stored = json.loads(path.read_bytes(), parse_int=float)
            found = cls(Odds(**stored["odds"]), {key: Weights(**stored["settings"][key]) for key in SETTINGS})
            if not all(-100 < value < 100 for value in astuple(found.odds)):
                raise ValueError("the odds must lie between -100 and 100")
        except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"{path} does not hold the default model's cue weights ({error}).") from error
        return found

    def write(self, folder: Path) -> None:
        rounded = json.loads(json.dumps(asdict(self)), parse_float=lambda text: float(f"{float(text):.4g}"))
        with atomic(folder / FILE) as draft:
            draft.write_text(json.dumps(rounded, indent=2) + "\n")


def setting_of(surface: Surface, *, still: bool) -> str:
    return f"{surface.name} {'still' if still else 'video'}"
