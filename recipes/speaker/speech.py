"""Training the speech detector: real voices against synthetic music and noise, alone and mixed."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from scipy.signal import lfilter, resample_poly
from torch import Tensor

from gazecast.active_speaker.speech import CONTEXT, NETWORK, fine_energies, relative_levels
from gazecast.geometry import Array
from gazecast.media import RATE_HZ, Sound, open_clip
from gazecast.networks.speech import SpeechNet
from gazecast.perception.spectra import spectra_of
from gazecast.synthetic.sounds import babble, music, noise
from gazecast.training.engine import Batch, Samples, Schedule, Task, fit
from gazecast.training.export import export

_JUDGED = 20  # the latest windows, which decide the label
_SPEEDS = range(15, 27)  # in twentieths: each speed is a new pitch and vocal tract


def train_speech(talkers: Iterable[Path], schedule: Schedule, epoch_size: int, work: Path, out: Path) -> None:
    voices = [np.hstack([block.samples[0] for block in open_clip(path).blocks()]) for path in talkers]
    voices.append(babble(12, RATE_HZ))
    speech = [_energies(resample_poly(voice, 20, speed)) for voice in voices for speed in _SPEEDS]
    odds = np.sqrt([len(energies) for energies in speech])
    odds /= odds.sum()
    others = [
        _energies(make(2, RATE_HZ, seed))
        for seed in range(epoch_size // 40 + 1)
        for make in (music, music, noise)[seed % 2 :]
    ]

    def make(epoch: int, index: int) -> Batch:
        random = np.random.default_rng([schedule.seed, epoch, index])
        mix = sum(_excerpt(random, others[random.integers(len(others))]) for _ in range(random.integers(1, 3)))
        label = 0.0
        if random.random() < 0.55:
            voice = _excerpt(random, speech[random.choice(len(speech), p=odds)])
            label = float(np.interp(np.log10(voice[-_JUDGED:].mean() + 1e-9), (-2, -1), (0, 1)))
            mix = voice + mix * 10 ** -random.uniform(0, 4)
        return {"levels": relative_levels(np.asarray(mix)), "label": np.float32(label)}

    torch.manual_seed(schedule.seed)
    network = SpeechNet()
    fit(Task(network, _losses, Samples(epoch_size, make), schedule), work)
    export(network, out / NETWORK, {"levels": torch.from_numpy(make(0, 0)["levels"])[None]}, ["odds"], {})


def _energies(samples: Array) -> Array:
    """With silence before it, as at the start of a file, and a mean of 1."""
    energies = fine_energies(spectra_of([Sound(0.0, np.pad(samples, (RATE_HZ // 2, 0))[None].astype(np.float32))]))
    return energies / energies.mean()


def _excerpt(random: np.random.Generator, energies: Array) -> Array:
    """A stretch through a random microphone, often in a room."""
    start = random.integers(len(energies) - CONTEXT + 1)
    colour = np.interp(np.linspace(0, 5, energies.shape[1]), np.arange(6), random.normal(0, 1.1, 6))
    part = energies[start : start + CONTEXT] * np.exp(colour - colour[:30].mean())
    if random.random() < 0.5:
        hold = random.uniform(0.4, 0.88)
        echoes = lfilter([0, 1 - hold], [1, -hold], part, axis=0) * random.exponential(size=part.shape)
        part += random.uniform(0.05, 1) * echoes
    return part


def _losses(network: SpeechNet, batch: Batch) -> dict[str, Tensor]:
    soft = 0.02 + 0.96 * batch["label"]  # unlike any real sound, the synthetic ones would allow certainty
    return {"speech": torch.nn.functional.binary_cross_entropy_with_logits(network(batch["levels"]), soft)}
