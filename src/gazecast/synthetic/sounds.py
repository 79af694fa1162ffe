"""Synthetic voices, music and noise."""

import numpy as np

from gazecast.geometry import Array

_CYCLE = np.linspace(0, 2 * np.pi, 512)
_MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11)  # semitones
_RELEASE_S = 0.03
_VOWELS_HZ = ((730, 1090), (530, 1840), (270, 2290), (570, 840), (300, 870))  # formants (Peterson and Barney 1952)


def babble(seconds: float, rate_hz: int, seed: int = 0) -> Array:
    """Wordless syllables of uneven length, with the pitch and rhythm of speech."""
    random, syllables, total = np.random.default_rng(seed), [], 0
    while total < seconds * rate_hz:
        along = np.linspace(0, 1, round(random.uniform(0.13, 0.34) * rate_hz))
        pitch_hz = random.uniform(150, 210) * (1 + random.uniform(-0.2, 0.2) * along)
        phase, overtones = 2 * np.pi * np.cumsum(pitch_hz) / rate_hz, np.arange(1, 18)
        formants_hz = np.array(_VOWELS_HZ[random.integers(len(_VOWELS_HZ))])[:, None]
        gains = (1 / (1 + ((overtones * pitch_hz.mean() - formants_hz) / 120) ** 2)).sum(axis=0) / np.sqrt(overtones)
        envelope = np.sin(np.pi * along) ** 2 * random.uniform(0.5, 1)
        syllables.append(gains @ np.sin(overtones[:, None] * phase) * envelope)
        total += len(along)
    voice = np.concatenate(syllables)[: round(seconds * rate_hz)]
    return _levelled(voice)


def music(seconds: float, rate_hz: int, seed: int = 0) -> Array:
    """A few random instruments in one key, often with drums."""
    random, count = np.random.default_rng(seed), round(seconds * rate_hz)
    beat_s, key_hz = random.uniform(0.11, 0.4), random.uniform(55, 110)
    sound = np.zeros(count)
    for _ in range(random.integers(1, 4)):
        sound += _melody(random, seconds, rate_hz, beat_s, key_hz)
    drums = _hits(random, count, np.arange(0, count, beat_s * rate_hz), rate_hz) * (random.random() < 0.5)
    return _levelled(_levelled(sound) + random.uniform(0, 1) * drums)


def _melody(random: np.random.Generator, seconds: float, rate_hz: int, beat_s: float, key_hz: float) -> Array:
    """Random notes of the major scale on one instrument, which may be struck, bowed or sliding."""
    sound = np.zeros(round(seconds * rate_hz))
    overtones = np.arange(1, random.integers(3, 30))
    gains = np.exp(random.normal(0, 0.7, len(overtones))) / overtones ** random.uniform(0.3, 1.8)
    attack_s, decay_s, sustain = np.exp(random.uniform(np.log([0.002, 0.08, 0.7]), np.log([0.12, 3, 4])))
    vibrato, slide = random.uniform(0, [0.015, 0.08]) * (random.random(2) < [0.5, 0.25])
    octave, level, start_s = random.integers(0, 4), random.uniform(0.3, 1), -random.uniform(0, beat_s)
    while start_s < seconds:
        length_s = beat_s * random.choice([1, 1, 2, 4])
        ringing_s = sustain * length_s
        samples = np.arange(max(0, round(start_s * rate_hz)), min(len(sound), round((start_s + ringing_s) * rate_hz)))
        age_s = samples / rate_hz - start_s
        pitch_hz = key_hz * 2 ** (octave + random.choice(_MAJOR_SCALE) / 12)
        bend = 1 + vibrato * np.sin(35 * age_s) + slide * random.normal() * np.exp(-8 * age_s)
        playable = overtones * pitch_hz < 0.45 * rate_hz
        cycle = (gains * playable) @ np.sin(overtones[:, None] * _CYCLE)
        phase = np.cumsum(bend) * 2 * np.pi * pitch_hz / rate_hz % (2 * np.pi)
        envelope = np.minimum(age_s / attack_s, (ringing_s - age_s) / _RELEASE_S).clip(0, 1) * np.exp(-age_s / decay_s)
        sound[samples] += level * random.uniform(0.4, 1) * np.interp(phase, _CYCLE, cycle) * envelope
        start_s += length_s
    return sound


def noise(seconds: float, rate_hz: int, seed: int = 0) -> Array:
    """Hiss or rumble that is steady, swells, or comes in knocks."""
    random, count = np.random.default_rng(seed), round(seconds * rate_hz)
    if random.random() < 0.4:
        return _hits(random, count, random.uniform(0, count, round(seconds * random.uniform(1, 10)) + 1), rate_hz)
    swell = _wander(random, count, round(seconds * random.uniform(1, 12)) + 2) ** random.uniform(0, 1.5)
    return _levelled(_coloured(random, count) * swell)


def _hits(random: np.random.Generator, count: int, starts: Array, rate_hz: int) -> Array:
    sound, decays = np.zeros(count), random.uniform(0.008, 0.15, 3) * rate_hz
    kit = [_coloured(random, rate_hz // 2) * np.exp(-np.arange(rate_hz // 2) / decay) for decay in decays]
    for start in starts.astype(int):
        hit = kit[random.integers(len(kit))][: count - start]
        sound[start : start + len(hit)] += random.uniform(0.2, 1) * hit
    return _levelled(sound)


def _coloured(random: np.random.Generator, count: int) -> Array:
    spectrum = np.fft.rfft(random.normal(size=count))
    tilt = (np.linspace(0.01, 1, len(spectrum))) ** -random.uniform(0, 1.3)
    return _levelled(np.fft.irfft(spectrum * tilt * _wander(random, len(spectrum), int(random.integers(2, 30))), count))


def _wander(random: np.random.Generator, count: int, knots: int) -> Array:
    return np.exp(np.interp(np.linspace(0, knots - 1, count), np.arange(knots), random.normal(size=knots)))


def _levelled(sound: Array) -> Array:
    return 0.4 * sound / max(np.abs(sound).max(), 1e-9)
