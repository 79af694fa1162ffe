"""The speaker stage's weights, from `voices`, the GRID clips of `talkers`, and `conversations`."""

import logging
from pathlib import Path

import msgspec
import torch

from gazecast.active_speaker import people, probability
from gazecast.files import atomic
from gazecast.synthetic.calls import StagedCall, stage_calls
from gazecast.synthetic.edits import programme, stage_edit
from gazecast.synthetic.talking_heads import FPS
from gazecast.training.engine import Schedule
from recipes.speaker.alignment import aligned
from recipes.speaker.lip_sync import LipSync, export_networks, train
from recipes.speaker.people import film_shots, fit_people
from recipes.speaker.samples import SampleMaker, sound_effects
from recipes.speaker.speaking import Block, annotated_truths, fit_speaking, left_out_accuracies, record
from recipes.speaker.talkers import Talker, read_talkers

TEST_PEOPLE = ("p16", "p17", "p18", "p19")  # nothing is trained or fitted on them, nor on talkers/talk*
VALIDATION_PEOPLE = ("p03", "p09", "p12", "p13")  # the networks meet them only once the decision has been fitted
_EPOCH_SIZE = 3000


def train_speaker_stage(data: Path, work: Path, out: Path) -> None:
    """Write the two networks, speaking.json and people.json. `out` must hold the appearance network."""
    clips = training_clips(data)
    talkers = dict(read_talkers([path for paths in clips.values() for path in paths], out))
    effects = sound_effects(150)
    torch.manual_seed(0)
    network = LipSync()

    def train_round(number: int, names: list[str], epochs: int, learning_rate: float) -> None:
        """Each round after the first starts by putting every clip in sync, as the networks then see it."""

        def prepared(talker: Talker) -> Talker:
            return aligned(talker, network.lips, network.sound) if number else talker

        groups = [[prepared(talkers[path]) for path in clips[name] if path in talkers] for name in names]
        schedule = Schedule(
            epochs=epochs, batch_size=12, learning_rate=learning_rate, seed=number, precision="bf16-mixed"
        )
        train(network.train(), SampleMaker(groups, effects), schedule, _EPOCH_SIZE, work / f"round{number}")
        export_networks(network, out)

    for number, epochs in enumerate((7, 3, 9)):
        train_round(number, [name for name in clips if name not in VALIDATION_PEOPLE], epochs, 4e-3)
    _write(probability.SpeakingWeights(), out / probability.FILE)
    annotated = [record(path, truth, out) for path, truth in annotated_truths(data / "conversations")]
    staged = validation_calls(data, work / "calls", out) + validation_edits(data, work / "edits", out)
    _write(fit_speaking(annotated, staged), out / probability.FILE)
    logging.getLogger(__name__).info("Accuracy on left-out conversations: %s", left_out_accuracies(annotated, staged))
    train_round(3, list(clips), 9, 2.5e-3)
    _write(fit_people(list(film_shots(shot_clips(data), out))), out / people.FILE)


def training_clips(data: Path) -> dict[str, list[Path]]:
    """By person."""
    folders = [folder for folder in sorted((data / "voices").iterdir()) if folder.name not in TEST_PEOPLE]
    grid = {path.stem: [path] for path in sorted(data.glob("talkers/grid*"))}
    return {folder.name: sorted(folder.iterdir()) for folder in folders} | grid


def validation_calls(data: Path, folder: Path, weights: Path) -> list[list[Block]]:
    """Five calls for each situation, recorded."""

    def recorded(call: StagedCall) -> list[Block]:
        return record(call.path, lambda time, face: call.talks(time, face.centre), weights)

    clips = [path for name in VALIDATION_PEOPLE for path in training_clips(data)[name][:11]]
    return [recorded(call) for call in stage_calls(clips, folder, casts=5)]


def validation_edits(data: Path, folder: Path, weights: Path) -> list[list[Block]]:
    """Programmes of short shots, recorded."""

    def recorded(seed: int) -> list[Block]:
        shots = programme([data / "voices" / name for name in VALIDATION_PEOPLE], seed)
        talking = stage_edit(path := folder / f"{seed}.mp4", shots, seed)
        return record(path, lambda time, _: talking[round(time * FPS)] is not None, weights)

    return [recorded(seed) for seed in range(4)]


def shot_clips(data: Path) -> list[tuple[str, str, Path]]:
    """Person, studio and clip. The GRID people share a studio, and have one clip each, which is filmed three times."""
    return [
        (name, "grid", path) if name.startswith("grid") else (name, name, path)
        for name, paths in training_clips(data).items()
        for path in (paths * 3 if len(paths) == 1 else paths[:20])
    ]


def _write(weights: object, path: Path) -> None:
    with atomic(path) as draft:
        draft.write_bytes(msgspec.json.encode(weights) + b"\n")
