"""Training the lip-sync networks, by telling each stretch of a mouth's own sound from the same voice at other times."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from gazecast.active_speaker import lip_sync, speech
from gazecast.active_speaker.network_inputs import BAND_EDGES, CROP_SIDE, DELAY_FRAMES
from gazecast.networks.lip_sync import MEMORY_FRAMES, WIDTH, LipNet, SpeechNet
from gazecast.training.engine import Batch, Samples, Schedule, Task, fit
from gazecast.training.export import export
from recipes.speaker.samples import SampleMaker

_WARM_UP = 2 * DELAY_FRAMES  # these first outputs see the empty memory, which would give their place away
_SHORT, _LONG = 4, 12  # frames in the stretches that are compared
_NEARLY_IN_SYNC = 2  # frames; so small an offset counts as neither right nor wrong
_LABEL_DOUBT = 0.02


class LipSync(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lips, self.sound = LipNet(), SpeechNet()


def train(network: LipSync, maker: SampleMaker, schedule: Schedule, epoch_size: int, work: Path) -> None:
    samples = Samples(epoch_size, lambda epoch, index: maker(1000 * schedule.seed + epoch, index))
    fit(Task(network, _losses, samples, schedule), work)


def export_networks(network: LipSync, out: Path) -> None:
    crops, memory = torch.zeros(2, 6, CROP_SIDE, CROP_SIDE), torch.zeros(2, MEMORY_FRAMES, WIDTH)
    outputs, free = ["embeddings", "odds"], {0: "batch", 1: "frames"}
    export(network.lips, out / lip_sync.NETWORK, {"crops": crops, "memory": memory}, [*outputs, "next_memory"], free)
    export(network.sound, out / speech.NETWORK, {"levels": torch.zeros(1, 60, len(BAND_EDGES) - 1)}, outputs, free)


def _losses(network: LipSync, batch: Batch) -> dict[str, Tensor]:
    memory = torch.zeros(len(batch["crops"]), MEMORY_FRAMES, WIDTH)
    lips, moving, _ = network.lips(batch["crops"], memory)
    sound, heard = network.sound(batch["levels"])
    paired = batch["paired"] > 0
    with torch.autocast("cpu", enabled=False):
        # Only within a sample: across samples, the networks would learn whose face goes with whose voice.
        scores = lips[paired, _WARM_UP:] @ sound[paired, _WARM_UP:].transpose(1, 2)
        short = _summed(scores, _SHORT)
        return {
            "ranking": _ranking(2 * short),
            "likelihood": 2 * _likelihood(_summed(short, _LONG // _SHORT, _SHORT)),
            "moving": 1.5 * _verdict(moving[:, DELAY_FRAMES:, 0], batch["moving"][:, DELAY_FRAMES:]),
            "speech": _verdict(heard[..., 0], batch["speech"]),
            "overlap": _verdict(heard[..., 1], batch["overlap"]),
        }


def _summed(scores: Tensor, count: int, step: int = 1) -> Tensor:
    """Sums along the diagonals of (samples, mouth's frames, sound's frames)."""
    side = scores.shape[1] - step * (count - 1)
    return sum(scores[:, first : first + side, first : first + side] for first in range(0, count * step, step))


def _offsets(scores: Tensor) -> Tensor:
    frames = torch.arange(scores.shape[1])
    return (frames[:, None] - frames).abs()


def _ranking(scores: Tensor) -> Tensor:
    scores = scores.masked_fill(_offsets(scores) == 1, -1e4)
    return -sum(scores.log_softmax(axis).diagonal(dim1=1, dim2=2).mean() for axis in (1, 2)) / 2


def _likelihood(scores: Tensor) -> Tensor:
    """Right and wrong pairs count alike, which makes the score a log likelihood ratio."""
    offsets = _offsets(scores)
    right, wrong = scores[:, offsets == 0], scores[:, offsets > _NEARLY_IN_SYNC]
    return (functional.softplus(-right).mean() + functional.softplus(wrong).mean()) / 2


def _verdict(odds: Tensor, labels: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(odds, _LABEL_DOUBT + (1 - 2 * _LABEL_DOUBT) * labels)
