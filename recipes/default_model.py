"""The recipe for everything in the package's weights folder, stage by stage."""

from dataclasses import dataclass
from pathlib import Path

from gazecast.datasets.layouts import open_dataset
from gazecast.synthetic.calls import stage_calls
from gazecast.training.engine import Schedule
from recipes.appearance.recipe import train_appearance
from recipes.classical import fit_classical
from recipes.cues.data import CueData
from recipes.speaker.recipe import train_speaker_stage


@dataclass(frozen=True)
class Recipe:
    data: Path  # holds photos, sequences, conversations, odv, talkers, portraits and panoramas
    work: Path  # for caches, checkpoints and curves
    out: Path
    left_out: tuple[str, ...] = ()  # the names of talkers to keep for a test

    def appearance(self) -> None:
        train_appearance(self.data, self.work / "appearance", self.out)

    def speaker(self) -> None:
        train_speaker_stage(self.data, self.work / "speaker", self.out)

    def cues(self) -> None:
        self.cue_data().fit().write(self.out)

    def classical(self) -> None:
        photos, videos = (list(open_dataset(self.data / name).split("train")) for name in ("photos", "sequences"))
        fit_classical(photos, videos, self.out)

    def cue_data(self) -> CueData:
        calls = stage_calls(self._talkers(), self.work / "calls", casts=4)
        return CueData.gather(self.data, calls, self.out)

    def _talkers(self) -> list[Path]:
        return [path for path in sorted((self.data / "talkers").iterdir()) if path.stem not in self.left_out]
