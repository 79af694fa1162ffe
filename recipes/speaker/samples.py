"""Training samples for the lip-sync networks: a few seconds of a mouth and a sound, both roughly treated."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
import torch
from scipy.signal import lfilter

from gazecast.active_speaker.network_inputs import (
    CROP_EXTENT,
    CROP_SIDE,
    DELAY_FRAMES,
    LEVEL_MEMORY_FRAMES,
    SOUND_CONTEXT_FRAMES,
    band_energies,
    followed,
    half_frame_times,
    relative_levels,
    resampled,
)
from gazecast.geometry import Array
from gazecast.media import RATE_HZ, Sound
from gazecast.perception.spectra import HOP_S, spectra_of
from gazecast.synthetic.sounds import babble, music, noise
from gazecast.training.engine import Batch
from recipes.speaker.talkers import FPS, PATCH_SIDE, Talker

FRAMES = 56
_LEAD = SOUND_CONTEXT_FRAMES + LEVEL_MEMORY_FRAMES  # frames of sound before the first picture
_LISTENERS = 0.22  # the share of samples in which nobody talks
_FRAME_RATES_HZ = (25, 25, 25, 25, 24, 15, 12, 12, 10)  # anything faster is thinned to 25
_SHORTEST_PAUSE = 8  # frames

Random = np.random.Generator


def sound_effects(count: int) -> list[Array]:
    """Band energies of synthetic music and noise."""
    return [_energies((music, music, noise)[seed % 3](5, RATE_HZ, seed)) for seed in range(count)]


class SampleMaker:
    def __init__(self, people: Sequence[Sequence[Talker]], effects: Sequence[Array]) -> None:
        self._talkers = [talker for clips in people for talker in clips]
        # The square root keeps those with many clips from crowding out the others.
        shares = [
            len(talker.voiced) / np.sqrt(sum(len(each.voiced) for each in clips))
            for clips in people
            for talker in clips
        ]
        self._shares = np.divide(shares, sum(shares))
        self._pauses = [(talker, *pause) for talker in self._talkers for pause in _pauses(talker.voiced)]
        self._effects = effects
        self._babble = _energies(babble(30, RATE_HZ))

    def __call__(self, epoch: int, index: int) -> Batch:
        random = np.random.default_rng([epoch, index])
        talker = self._talker(random)
        if random.random() < _LISTENERS:
            talker, frames = self._listener(random, talker)
            sound, speech = self._without_a_person(random)
            moving = overlap = np.zeros(FRAMES)
            paired = 0.0
        else:
            speed = min(np.exp(random.uniform(-0.22, 0.22)), (len(talker.voiced) - 1) / FRAMES)
            start = random.uniform(0, max(0, len(talker.voiced) - 1 - speed * FRAMES))
            frames = start + speed * np.arange(FRAMES + 1)
            voice, moving = _voice(random, talker, frames[1], speed)
            sound, speech, overlap = self._in_company(random, voice, moving)
            paired = 1.0
        levels = relative_levels(sound.astype(np.float32))[2 * LEVEL_MEMORY_FRAMES :]
        labels = {"moving": moving, "speech": speech, "overlap": overlap, "paired": paired}
        return {"crops": _crops(random, talker, frames), "levels": levels} | {
            name: np.asarray(label, np.float32) for name, label in labels.items()
        }

    def _talker(self, random: Random) -> Talker:
        return self._talkers[random.choice(len(self._talkers), p=self._shares)]

    def _listener(self, random: Random, talker: Talker) -> tuple[Talker, Array]:
        """No clip shows a listener, so one is made from a talker's frames in another order."""
        steps, kind = np.arange(FRAMES + 1), random.random()
        if kind < 0.45:  # a real pause, forwards and backwards
            talker, first, last = self._pauses[random.integers(len(self._pauses))]
            along = random.uniform(0, 50) + steps * random.uniform(0.15, 1) * min(1, (last - first) / 10)
            return talker, first + np.abs(along % (2 * (last - first)) - (last - first))
        start = random.uniform(8, len(talker.voiced) - 9)
        if kind < 0.87:  # still, or slowly changing as in a smile
            return talker, start + steps * random.uniform(-0.13, 0.13) * (random.random() < 0.8)
        chewing = np.sin(2 * np.pi * random.uniform(1, 1.8) * steps / FPS + random.uniform(0, 7))
        return talker, start + random.uniform(0.4, 1.6) * chewing

    def _effect(self, random: Random) -> Array:
        return _excerpt(random, self._effects[random.integers(len(self._effects))])

    def _without_a_person(self, random: Random) -> tuple[Array, Array]:
        if random.random() < 0.1:  # the demo's voice
            return _excerpt(random, self._babble) + self._effect(random) * 10 ** -random.uniform(1, 5), np.ones(FRAMES)
        return self._effect(random) + self._effect(random) * 10 ** -random.uniform(0, 3), np.zeros(FRAMES)

    def _in_company(self, random: Random, voice: Array, voiced: Array) -> tuple[Array, Array, Array]:
        """The voice among others and over music or noise; where anyone is heard; and where several are."""
        heard = voiced.copy()
        if random.random() < 0.27:
            level = 10 ** min(0.1, random.uniform(-1.5, 0.9))
            for _ in range(random.choice([1, 1, 2, 3])):
                other = self._talker(random)
                other_voice, other_voiced = _voice(random, other, random.uniform(0, len(other.voiced)), 1.0)
                voice = voice + level * other_voice * random.exponential(size=voice.shape) ** 0.4
                heard += other_voiced * np.interp(np.log10(level), (-1.2, -0.5), (0, 1))
        if random.random() < 0.6:
            voice = voice + self._effect(random) * 10 ** -random.uniform(0, 3)
        if random.random() < 0.1:  # the start of a file
            voice[: 2 * random.integers(_LEAD)] = 0
        return voice, heard.clip(0, 1), (heard - 1).clip(0, 1)


def _pauses(voiced: Array) -> list[tuple[int, int]]:
    """First and last frames, less those in which the mouth still closes or already opens."""
    edges = np.flatnonzero(np.diff(np.r_[1, voiced, 1])).reshape(-1, 2)
    return [(first + 2, end - 4) for first, end in edges if end - first >= _SHORTEST_PAUSE]


def _energies(samples: Array) -> Array:
    energies = band_energies(spectra_of([Sound(0.0, samples[None].astype(np.float32))]))
    return energies / energies.mean()


def _voice(random: Random, talker: Talker, first_frame: float, speed: float) -> tuple[Array, Array]:
    """The energies that the network hears, and for each of its outputs whether it lies within a phrase."""
    count = len(talker.voiced)
    times = (first_frame / FPS + speed * half_frame_times(-_LEAD, _LEAD + FRAMES)) % (count / FPS)
    energies = resampled(talker.energies, np.arange(len(talker.energies)) * HOP_S, times)
    described = np.round(first_frame + speed * (np.arange(FRAMES) - DELAY_FRAMES)).astype(int) % count
    return _recorded(random, energies), talker.voiced[described].astype(float)


def _excerpt(random: Random, energies: Array) -> Array:
    length = 2 * (_LEAD + FRAMES)
    start = random.integers(len(energies) - length + 1)
    return _recorded(random, energies[start : start + length])


def _recorded(random: Random, energies: Array) -> Array:
    """At another pitch, through a random microphone, and often in a room."""
    bands = np.arange(energies.shape[1])
    energies = resampled(energies.T, bands, (bands + 3) * np.exp(random.uniform(-0.2, 0.2)) - 3).T
    colour = np.interp(np.linspace(0, 5, len(bands)), np.arange(6), random.normal(0, 1.0, 6))
    if random.random() < 0.1:  # a telephone
        colour -= 8.0 * ((bands < 6) | (bands > 54))
    energies = energies * np.exp(colour - colour[:30].mean())
    if random.random() < 0.4:
        hold = random.uniform(0.4, 0.87)
        echoes = lfilter([0, 1 - hold], [1, -hold], energies, axis=0) * random.exponential(size=energies.shape)
        energies += random.uniform(0.05, 0.8) * echoes
    return energies


def _wander(random: Random, knots: int, columns: int) -> Array:
    """Smooth random paths (1 + FRAMES, columns) with a deviation of about 1."""
    return cv2.resize(random.normal(size=(knots, columns)), (columns, FRAMES + 1), interpolation=cv2.INTER_CUBIC)


def _windows(random: Random, talker: Talker, frames: Array) -> Array:
    """For each frame, the crop's centre and side: the tracker's, with the errors of a worse detector."""
    mouths = resampled(talker.mouths, np.arange(len(talker.mouths)), frames)
    errors = random.normal(0, [0.05, 0.05, 0.12]) + np.repeat(
        random.normal(0, random.uniform(0, 0.035), (FRAMES // 4 + 1, 3)), 4, axis=0
    )
    windows = mouths + errors[: FRAMES + 1] * mouths[:, 2:]
    for frame in range(1, FRAMES + 1):
        windows[frame] = followed(windows[frame - 1], windows[frame], 1 / FPS)
    return windows * [1, 1, CROP_EXTENT]


@cache
def _warp_basis() -> Array:
    """Over the crop's pixels: 1, x, y, and a bulge that moves as the nearer parts of a turning head do."""
    x, y = np.meshgrid(*[(np.arange(CROP_SIDE) + 0.5) / CROP_SIDE - 0.5] * 2)
    return np.stack([np.ones_like(x), x, y, np.exp(-8 * (x**2 + (y + 0.15) ** 2))], -1).reshape(-1, 4).astype("f")


@cache
def _shrunk(side: int) -> Array:
    """The matrix that takes a line of the crop through that few pixels."""
    small = cv2.resize(np.eye(CROP_SIDE, dtype="f"), (CROP_SIDE, side), interpolation=cv2.INTER_AREA)
    return cv2.resize(small, (CROP_SIDE, CROP_SIDE), interpolation=cv2.INTER_LINEAR)


def _crops(random: Random, talker: Talker, frames: Array) -> Array:
    windows = _windows(random, talker, frames)
    roll, squeeze, mirror = random.normal(0, 0.13), np.exp(random.normal(0, 0.1)), random.choice([-1, 1])
    pose = np.array([[0, 0], [mirror * squeeze, mirror * roll], [-roll, 1], random.normal(0, [0.06, 0.03])])
    sway = _wander(random, random.integers(2, 12), 8).reshape(-1, 4, 2) * [[0.05], [0.02], [0.02], [0.03]]
    warps = (pose + sway * random.random() ** 2) * windows[:, 2, None, None]
    warps[:, 0] += windows[:, :2]
    points = _warp_basis() @ (warps * 2 / PATCH_SIDE).astype("f") - 1
    patches = resampled(talker.patches, np.arange(len(talker.patches)), frames)
    grid = torch.from_numpy(points.reshape(-1, CROP_SIDE, CROP_SIDE, 2))
    crops = torch.grid_sampler(torch.from_numpy(patches)[:, None], grid, 0, 1, False)[:, 0].numpy()
    crops = _filmed(random, crops)
    rate_hz = random.choice(_FRAME_RATES_HZ)
    kept = np.flatnonzero(np.diff(np.floor(np.arange(-1, FRAMES + 1) * rate_hz / FPS + random.random())))
    if random.random() < 0.2:  # slow video in a faster file repeats its frames
        return crops[kept[(np.searchsorted(kept, np.arange(FRAMES + 1), "right") - 1).clip(0)]]
    return resampled(crops[kept], kept, np.arange(FRAMES + 1))


def _filmed(random: Random, crops: Array) -> Array:
    """In other light, perhaps small or behind a microphone, and with a camera's noise."""
    shading = cv2.resize(random.normal(0, 0.22, (3, 3)).astype("f"), (CROP_SIDE, CROP_SIDE))
    crops = (crops / 255) ** np.float32(np.exp(random.normal(0, 0.35))) * np.exp(shading)
    crops *= np.float32(255 * random.uniform(0.3, 1.1))
    if random.random() < 0.25:  # a beard, a shadow or a tint of its own
        crops += cv2.resize(random.normal(0, 0.4 * crops.std(), (8, 8)).astype("f"), (CROP_SIDE, CROP_SIDE))
    if random.random() < 0.15:
        top, left = random.integers([17, -8], [28, 28])
        crops[:, top : top + 14, max(left, 0) : left + 12] = random.uniform(0, 160)
    if random.random() < 0.7:
        crops += random.standard_normal(crops.shape, np.float32) * np.float32(4 * random.random() ** 2)
    if random.random() < 0.45:
        shrink = _shrunk(int(random.integers(9, 28)))
        crops = shrink @ crops @ shrink.T
    return crops.clip(0, 255).round()
