"""Training one OmniAVS network."""

from collections.abc import Hashable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gazecast.errors import InputError
from gazecast.media import Clip
from gazecast.networks.omniavs.checkpoint import read_checkpoint, write_checkpoint
from gazecast.networks.omniavs.encoders import Encoders
from gazecast.networks.omniavs.inputs import logits_of, picture_inputs, window
from gazecast.networks.omniavs.network import SOUND_PARTS, OmniAVS
from gazecast.progress import Progress
from gazecast.training.config import RunConfig
from gazecast.training.engine import Batch, Samples, Task, fit
from gazecast.training.feature_cache import FeatureCache
from gazecast.training.losses import gaze_loss, paper_losses
from gazecast.training.sampling import Draw, FrameSampler, TrainingClip, WeightedSets

_HELD_OUT_FRAMES = 12  # of each clip


class _OmniAVSTask(Task):
    encoders: Encoders
    checkpoint: Path

    def on_fit_start(self) -> None:
        self.encoders.device = self.device  # each process learns its own only now

    def on_train_epoch_end(self) -> None:
        if self.trainer.is_global_zero:
            write_checkpoint(self.network, self.checkpoint)  # type: ignore[arg-type]


def train_omniavs(
    run: RunConfig,
    sets: WeightedSets,
    held_out: Sequence[TrainingClip],
    start: Path | None,
    checkpoint: Path,
    cache_folder: Path,
    progress: Progress,
) -> bool:
    """Train, and write `checkpoint` after every epoch. Says whether this is the first process, which alone writes."""
    training, encoders = run.training, Encoders(run.network)
    network = _starting_network(run, encoders, start)
    all_have_sound = all(source.clip.track for _, sources in sets for source in sources)
    if training.learn == "sound" and not (network.fusions and all_have_sound):
        raise InputError('With learn = "sound", the network must hear, and every clip must have sound or a dub.')

    def batch_key(clip: Clip) -> Hashable:
        surface, has_direction = clip.surface, clip.track and clip.track.has_direction
        return surface.name, surface.shape_of(run.network.tokens), surface.map_shape, has_direction

    cache_bytes = training.cache_gb * 1e9 / (training.devices * training.nodes)
    cache = FeatureCache(encoders, cache_folder, cache_bytes, mixed_precision=training.precision != "32-true")
    sampler = FrameSampler(sets, batch_key, training)
    held_out_draws = [
        Draw(source, frame)
        for source in held_out
        for frame in source.with_gaze[:: len(source.with_gaze) // _HELD_OUT_FRAMES + 1]
    ]

    def training_sample(epoch: int, index: int) -> Batch:
        return _sample(sampler.draw(epoch, index), cache, training.blur)

    def held_out_batch(_: int, index: int) -> Batch:
        return torch.utils.data.default_collate([_sample(held_out_draws[index], cache, training.blur)])

    samples = Samples(sampler.epoch_size, training_sample)
    task = _OmniAVSTask(network.train(), partial(losses, training.loss), samples, training, progress)
    task.encoders, task.checkpoint = encoders, checkpoint
    fit(task, checkpoint.parent, Samples(len(held_out_draws), held_out_batch))
    task.trainer.strategy.barrier()
    return task.trainer.is_global_zero


def losses(kind: str, network: OmniAVS, batch: Batch) -> dict[str, Tensor]:
    logits, target = logits_of(network, batch), batch["target"]
    logits = functional.interpolate(logits[:, None], target.shape[1:], mode="bilinear")[:, 0]
    return paper_losses(logits, target) if kind == "paper" else {"gaze": gaze_loss(logits, target, batch["area"])}


def _sample(draw: Draw, cache: FeatureCache, blur: float) -> Batch:
    source, frame, transform = draw
    clip, architecture = source.clip, cache.encoders.architecture
    shown = source.times[window(source.times[: frame + 1], architecture)]
    frames = cache.frames(clip, shown.tolist(), transform)
    target = source.target(frame, blur)
    return {
        **picture_inputs(frames, architecture, clip.surface, clip.kind == "still"),
        **cache.sound(clip, float(source.times[frame]), transform),
        "target": transform.picture(target),
        "area": (clip.surface.weights(target.shape) * target.size).astype(np.float32),
    }


def _starting_network(run: RunConfig, encoders: Encoders, start: Path | None) -> OmniAVS:
    torch.manual_seed(run.training.seed)
    network = OmniAVS(run.network, *encoders.widths)
    if start:
        _load_matching_weights(network, start)
    for name, parameter in network.named_parameters():
        parameter.requires_grad_(run.training.learn == "all" or name.startswith(SOUND_PARTS))
    return network


def _load_matching_weights(network: OmniAVS, path: Path) -> None:
    """The sound pathway may differ, and starts anew where it does. The picture pathway must be the same."""
    own, stored = network.state_dict(), read_checkpoint(path).state_dict()
    matching = {key: value for key, value in stored.items() if key in own and own[key].shape == value.shape}
    differing = [key for key in own.keys() - matching.keys() if not key.startswith(SOUND_PARTS)]
    if differing:
        raise InputError(
            f"{path} has another picture pathway ({min(differing)} differs). Give both the same [network]."
        )
    network.load_state_dict(matching, strict=False)
