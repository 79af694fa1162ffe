"""The recipe for everything in the package's weights folder, stage by stage."""

from dataclasses import dataclass
from pathlib import Path

import torch

from gazecast.datasets.layouts import open_dataset
from gazecast.networks.appearance import AppearanceNet
from gazecast.synthetic.calls import stage_calls
from gazecast.training.engine import Schedule
from recipes.appearance.face_labels import label_faces
from recipes.appearance.pictures import gather
from recipes.appearance.student import export_student, train_student
from recipes.appearance.teacher import teach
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
        sources = gather(self.data)
        for source in sources:
            source.faces = label_faces(source.image, portrait=source.kind == "portrait")
        torch.manual_seed(0)
        teacher = AppearanceNet("vit_small_patch14_dinov2.lvd142m", (5, 8, 11), dropout=0.25)
        teach(teacher, sources, Schedule(epochs=8, batch_size=16, learning_rate=4e-3), self.work / "teacher")
        torch.manual_seed(0)
        student = AppearanceNet("mobilenetv3_large_100.ra_in1k", (2, 3, 4))
        schedule = Schedule(epochs=24, batch_size=16, learning_rate=3e-3, trunk_share=0.12)
        train_student(student, sources, schedule, 3200, self.work / "student")
        export_student(student, self.out)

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
