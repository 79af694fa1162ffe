"""The Lightning loop that every recipe shares: seeds, checkpoints, resuming and logged curves."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from pydantic import Field, model_validator
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from gazecast.files import atomic
from gazecast.networks.omniavs.architecture import Settings
from gazecast.progress import Progress

T = TypeVar("T")
Batch = dict[str, Any]
Losses = Callable[[Any, Batch], dict[str, Tensor]]  # of the network and a batch; training minimises their sum
LAST_CHECKPOINT = "last.ckpt"
_WARM_UP = 0.06  # of the steps of a cycle
_FEWEST_CYCLE_STEPS = 40  # in fewer, the warm-up would have no step


class Schedule(Settings):
    """How long and how fast a network learns, and on what hardware."""

    epochs: Annotated[int, Field(ge=1, le=100_000)] = 70
    batch_size: Annotated[int, Field(ge=1, le=4096)] = 8  # over all devices together
    optimiser: Literal["adamw", "sgd"] = "adamw"  # with one cycle, or with cosine warm restarts
    learning_rate: Annotated[float, Field(gt=0, le=10)] = 1e-3
    trunk_share: Annotated[float, Field(ge=0, le=1)] = 1.0  # of the learning rate, for parameters under `trunk`
    weight_decay: Annotated[float, Field(ge=0, le=10)] = 0.05
    restart_epochs: Annotated[int, Field(ge=1)] = 10  # until the first restart; each period doubles
    seed: Annotated[int, Field(ge=0, le=10**9)] = 0
    precision: Literal["32-true", "bf16-mixed", "16-mixed"] = "32-true"
    accelerator: Literal["auto", "cpu", "cuda"] = "auto"
    devices: Annotated[int, Field(ge=1, le=64)] = 1  # on each node
    nodes: Annotated[int, Field(ge=1, le=1024)] = 1

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.batch_size % (self.devices * self.nodes):
            raise ValueError("batch_size must be a multiple of devices times nodes")
        return self


class Samples(Dataset[Batch]):
    """Samples that depend on the epoch and their index alone, so that a resumed run sees the same ones."""

    def __init__(self, count: int, make: Callable[[int, int], Batch]) -> None:
        self.count, self.make = count, make
        self.epoch: Callable[[], int] = lambda: 0

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Batch:
        return self.make(self.epoch(), index)


class Task(lightning.LightningModule):
    """A network with its losses, its samples and the schedule of its optimiser."""

    def __init__(
        self, network: nn.Module, losses: Losses, samples: Samples, schedule: Schedule, progress: Progress | None = None
    ) -> None:
        super().__init__()
        self.progress = progress
        self.network, self.losses, self.samples, self.schedule = network, losses, samples, schedule

    def train_dataloader(self) -> DataLoader[Batch]:
        self.samples.epoch = lambda: self.current_epoch
        # Each process takes its share of every batch, so that their number changes nothing.
        processes = self.trainer.world_size
        own = range(self.global_rank, len(self.samples), processes)
        return DataLoader(self.samples, self.schedule.batch_size // processes, sampler=own, drop_last=True)

    def on_train_batch_start(self, *_: object, **__: object) -> None:
        """Lightning skips the hook for an epoch's start when it resumes, so nothing may depend on that one."""
        torch.manual_seed(hash((self.schedule.seed, self.global_step, self.global_rank)) % 2**63)

    def on_train_batch_end(self, *_: object, **__: object) -> None:
        if self.progress and self.trainer.is_global_zero:
            self.progress(self.global_step / self.trainer.estimated_stepping_batches)

    def training_step(self, batch: Batch, _: int) -> Tensor:
        return self._step("train", batch)

    def validation_step(self, batch: Batch, _: int) -> Tensor:
        return self._step("held_out", batch)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        members: dict[tuple[float, float], list[Tensor]] = {}
        for name, parameter in self.network.named_parameters():
            if parameter.requires_grad:
                rate = self.schedule.learning_rate * (self.schedule.trunk_share if name.startswith("trunk") else 1)
                decay = self.schedule.weight_decay if parameter.ndim > 1 else 0.0
                members.setdefault((rate, decay), []).append(parameter)
        groups = [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in members.items()]
        if self.schedule.optimiser == "sgd":
            descent = torch.optim.SGD(groups, momentum=0.9)
            period = self.schedule.restart_epochs * (len(self.samples) // self.schedule.batch_size)
            restarts = torch.optim.lr_scheduler.CosineAnnealingWarmRestarts(descent, period, T_mult=2)
            return {"optimizer": descent, "lr_scheduler": {"scheduler": restarts, "interval": "step"}}
        optimiser = torch.optim.AdamW(groups, fused=self.schedule.precision == "32-true")
        steps = max(int(self.trainer.estimated_stepping_batches), _FEWEST_CYCLE_STEPS)
        rates = [group["lr"] for group in optimiser.param_groups]
        cycle = torch.optim.lr_scheduler.OneCycleLR(optimiser, rates, steps, pct_start=_WARM_UP, cycle_momentum=False)
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": cycle, "interval": "step"}}

    def _step(self, stage: str, batch: Batch) -> Tensor:
        losses = self.losses(self.network, batch)
        logged = {f"{stage}_{name}": loss for name, loss in losses.items()}
        self.log_dict(logged, on_step=False, on_epoch=True, batch_size=1, sync_dist=True)
        return torch.stack(list(losses.values())).sum()


def fit(task: Task, folder: Path, held_out: list[Batch] | Samples | None = None) -> None:
    """Train, or carry on from the checkpoint in `folder`. Curves go to metrics.csv below it."""
    last, schedule = folder / LAST_CHECKPOINT, task.schedule
    several = schedule.devices * schedule.nodes > 1
    trainer = lightning.Trainer(
        max_epochs=schedule.epochs,
        accelerator=schedule.accelerator,
        devices=schedule.devices,
        num_nodes=schedule.nodes,
        strategy="ddp_find_unused_parameters_true" if several else "auto",  # a silent batch skips the sound's layers
        use_distributed_sampler=False,
        precision=schedule.precision,
        logger=CSVLogger(folder, name="curves", flush_logs_every_n_steps=1),
        callbacks=[ModelCheckpoint(folder, "last", enable_version_counter=False, save_on_train_epoch_end=True)],
        gradient_clip_val=5.0,
        num_sanity_val_steps=0,
        limit_val_batches=None if held_out else 0,
        log_every_n_steps=1,
        enable_model_summary=False,
        enable_progress_bar=False,
    )
    batches = DataLoader(held_out, batch_size=None) if held_out else None  # type: ignore[arg-type]
    trainer.fit(task, val_dataloaders=batches, ckpt_path=last if last.exists() else None, weights_only=True)
    task.cpu().eval()


def cached(path: Path, make: Callable[[], T]) -> T:
    """Tensors and plain containers of them, made once and then read from `path`."""
    if not path.exists():
        with atomic(path) as draft:
            torch.save(make(), draft)
    return torch.load(path, weights_only=True, mmap=True)
