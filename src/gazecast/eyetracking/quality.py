"""How good a trial's data is (after Holmqvist, Nyström and Mulvey 2012), and whether it is left out."""

from typing import NamedTuple

import numpy as np

from gazecast.eyetracking.options import Setup
from gazecast.eyetracking.signals import lengths, sample_period
from gazecast.geometry import Array

_WILD_STEP_FACTOR = 10.0  # times the upper quartile
_PAUSE_S, _PAUSE_PERIODS = 0.1, 4  # a longer step between rows is lost time
_CROSS_S = 0.1  # no saccade to the picture starts sooner, so gaze is still on the cross
_MOST_DRIFT_DEG = 3.0  # farther from the cross, the observer was looking elsewhere


class Quality(NamedTuple):
    """NaN for what a list of fixations does not tell."""

    duration_s: float
    rate_hz: float = np.nan  # rows a second, as they really came
    loss: float = np.nan  # the share of the time without a valid sample
    precision_deg: float = np.nan  # the root mean square of the steps within fixations
    off_picture: float = np.nan  # the share of the valid samples, or of the fixations
    drift_deg: float = np.nan  # by which the gaze was moved, if that was asked for


def of_samples(times: Array, positions: Array, at_rest: Array) -> Quality:
    period, seen = sample_period(times), ~np.isnan(positions).any(axis=0)
    if not period:
        return Quality(0.0, loss=float(1 - seen.mean()))
    steps = np.r_[np.diff(times), period]
    running = steps <= max(_PAUSE_S, _PAUSE_PERIODS * period)
    covered = np.where(running, steps, period)
    loss = max(0.0, 1 - covered[seen].sum() / steps.sum())
    return Quality(steps.sum(), len(times) / covered.sum(), loss, _precision(positions, at_rest & seen))


def _precision(positions: Array, at_rest: Array) -> float:
    """Without the steps to and from wild samples, which would decide it alone."""
    steps = lengths(np.diff(positions))[at_rest[1:] & at_rest[:-1]]
    if not len(steps):
        return np.nan
    return float(np.sqrt(np.mean(steps[steps <= _WILD_STEP_FACTOR * np.quantile(steps, 0.75)] ** 2)))


def drift(times: Array, ends: Array | None, positions: Array, centre: Array) -> Array | None:
    """How far the trial's first gaze lies from the cross at `centre`; None if it was not near it."""
    first = (times < _CROSS_S) & ~np.isnan(positions).any(axis=0)
    if ends is not None:
        first[1:] = False
    if not first.any():
        return None
    offset = np.median(positions[:, first], axis=1, keepdims=True) - centre
    return offset if lengths(offset)[0] <= _MOST_DRIFT_DEG else None


def exclusion(quality: Quality, fixations: int, setup: Setup, *, head_worn: bool) -> str:
    """The rule by which the trial is left out; empty if it stays.

    Someone who wears the tracker may look anywhere in the room, so gaze off the picture is no sign of bad data.
    """
    if quality.loss > setup.max_loss:
        return f"{quality.loss:.0%} of the samples are lost (--max-loss {setup.max_loss:g})"
    if quality.off_picture > setup.max_off_picture and not head_worn:
        return f"{quality.off_picture:.0%} of the gaze is off the picture (--max-off-picture {setup.max_off_picture:g})"
    if setup.max_precision_deg and quality.precision_deg > setup.max_precision_deg:
        return f"the noise is {quality.precision_deg:.2f}° (--max-precision {setup.max_precision_deg:g})"
    return "" if fixations else "there is no fixation on the picture while it is shown"
