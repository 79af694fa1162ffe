"""Training one OmniAVS network."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from gazecast.errors import InputError
from gazecast.networks.omniavs.checkpoint import read_checkpoint, write_checkpoint
from gazecast.networks.omniavs.encoders import Encoders
from gazecast.networks.omniavs.inputs import run
from gazecast.networks.omniavs.network import SOUND_PARTS, OmniAVS
from gazecast.progress import Progress
from gazecast.training.config import Run
from gazecast.training.engine import Batch, Samples, Task, fit
from gazecast.training.features import Features
from gazecast.training.losses import gaze_loss, paper_losses
from gazecast.training.moments import Moments, Source
from gazecast.training.turns import Turn

CHECKPOINT = "model.safetensors"
_HELD_OUT_MOMENTS = 12  # of each clip


class _Task(Task):
    encoders: Encoders
    checkpoint: Path
    progress: Progress

    def on_fit_start(self) -> None:
        self.encoders.device = self.device  # each process learns its own only now

    def on_train_batch_end(self, *_: object, **__: object) -> None:
        if self.trainer.is_global_zero:
            self.progress(self.global_step / self.trainer.estimated_stepping_batches)

    def on_train_epoch_end(self) -> None:
        if self.trainer.is_global_zero:
            write_checkpoint(self.network, self.checkpoint)  # type: ignore[arg-type]


def train_omniavs(
    settings: Run,
    sets: Sequence[tuple[float, Sequence[Source]]],
    held_out: Sequence[Source],
    start: Path | None,
    folder: Path,
    cache: Path,
    progress: Progress,
) -> bool:
    """Whether this is the first of the processes, which alone writes."""
    training, encoders = settings.training, Encoders(settings.network)
    torch.manual_seed(training.seed)
    network = OmniAVS(settings.network, *encoders.widths)
    if start:
        _take_over(network, start)
    for name, parameter in network.named_parameters():
        parameter.requires_grad_(training.learn == "all" or name.startswith(SOUND_PARTS))
    if training.learn == "sound" and not (network.fusions and all(s.clip.track for _, each in sets for s in each)):
        raise InputError('With learn = "sound", the network must hear, and every clip must have sound or a dub.')
    room = training.cache_gb * 1e9 / (training.devices * training.nodes)
    moments = Moments(sets, Features(encoders, cache, room, mixed=training.precision != "32-true"), training)
    kept = [(each, place) for each in held_out for place in each.usable[:: len(each.usable) // _HELD_OUT_MOMENTS + 1]]

    def held(_: int, index: int) -> Batch:
        return torch.utils.data.default_collate([moments.moment(*kept[index], Turn())])

    samples = Samples(training.steps * training.batch_size, moments.draw)
    task = _Task(network.train(), partial(losses, training.loss), samples, training)
    task.encoders, task.checkpoint, task.progress = encoders, folder / CHECKPOINT, progress
    fit(task, folder, Samples(len(kept), held))
    task.trainer.strategy.barrier()
    return task.trainer.is_global_zero


def losses(kind: str, network: OmniAVS, batch: Batch) -> dict[str, Tensor]:
    logits, target = run(network, batch), batch["target"]
    logits = functional.interpolate(logits[:, None], target.shape[1:], mode="bilinear")[:, 0]
    return paper_losses(logits, target) if kind == "paper" else {"gaze": gaze_loss(logits, target, batch["area"])}


def _take_over(network: OmniAVS, path: Path) -> None:
    """The sound pathway may differ, and starts anew where it does. The picture pathway must be the same."""
    own, stored = network.state_dict(), read_checkpoint(path).state_dict()
    fitting = {key: value for key, value in stored.items() if key in own and own[key].shape == value.shape}
    if odd := [key for key in own.keys() - fitting.keys() if not key.startswith(SOUND_PARTS)]:
        raise InputError(f"{path} has another picture pathway ({min(odd)} differs). Give both the same [network].")
    network.load_state_dict(fitting, strict=False)
