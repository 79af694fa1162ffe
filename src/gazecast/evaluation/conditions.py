"""A data set under each of its listening conditions."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from gazecast.datasets.dataset import Dataset, audio_for
from gazecast.errors import one_of
from gazecast.lists import listed

# For a data set without conditions of its own: what the models may hear under each name.
_AUDIO = {"auto": "auto", "ambisonics": "auto", "mono": "mono", "mute": "mute"}


class Condition(NamedTuple):
    name: str
    audio: str  # how much the models may hear
    dataset: Dataset  # with the gaze of this condition alone


def conditions_of(dataset: Dataset, names: str | Iterable[str] | None = None) -> list[Condition]:
    """The named conditions, or else all that the data set has."""
    recorded = {name.casefold(): name for name in dataset.conditions}
    wanted = [one_of(name, recorded or _AUDIO, "condition") for name in listed(names)]
    if not recorded:
        return [Condition(name, _AUDIO[name], dataset) for name in dict.fromkeys(wanted or ["auto"])]
    conditions = []
    for name in dict.fromkeys(recorded[typed] for typed in wanted or recorded):
        stimuli = [stimulus.under(name) for stimulus in dataset]
        watched = [stimulus for stimulus in stimuli if len(stimulus.fixations)]
        conditions.append(Condition(name, audio_for(name), replace(dataset, stimuli=watched)))
    return conditions
