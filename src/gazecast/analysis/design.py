"""Who saw what in a study: its conditions, its types of video and its observers."""

from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np
import pandas as pd

from gazecast.analysis.options import Grouping
from gazecast.datasets.dataset import Dataset, Stimulus, audio_for
from gazecast.datasets.ground_truth import Fixations
from gazecast.errors import InputError, one_of
from gazecast.geometry import Array

ALL = "all"  # the only condition of a study that names none, and the type that every clip has
TRIAL = ["media", "observer", "condition", "group", "trial"]  # the columns that tell one trial from another
_UNLABELLED = "unlabelled"
_LEAST_TO_MOST_SOUND = ("mute", "mono", "auto")


@dataclass(frozen=True)
class Design:
    """A data set, and the column of its fixations whose values are compared. Here those are called conditions."""

    dataset: Dataset
    by: Grouping = "auto"

    def __post_init__(self) -> None:
        if not self.stimuli:
            raise InputError(f"{self.dataset.path} holds no fixations.")
        by = one_of(self.by, get_args(Grouping), "grouping")
        if by == "auto":
            conditions = {*self.dataset.conditions, *self.dataset.quality["condition"]} - {""}
            has_groups = any(any(stimulus.fixations.groups) for stimulus in self.stimuli)
            by = "group" if has_groups and len(conditions) < 2 else "condition"
        object.__setattr__(self, "by", by)

    @cached_property
    def stimuli(self) -> list[Stimulus]:
        """Those with gaze."""
        return [stimulus for stimulus in self.dataset if len(stimulus.fixations)]

    def labels(self, fixations: Fixations) -> Array:
        """The condition of each fixation."""
        return self.filled(self._column(fixations))

    def filled(self, labels: Array) -> Array:
        """With a name in place of each empty label."""
        return np.where(labels == "", _UNLABELLED if self._has_labels else ALL, labels).astype(object)

    @cached_property
    def conditions(self) -> list[str]:
        """From the least sound to the most."""
        found = {label for stimulus in self.stimuli for label in set(self.labels(stimulus.fixations))}
        return sorted(found, key=lambda name: (_LEAST_TO_MOST_SOUND.index(audio_for(name)), name))

    @cached_property
    def types(self) -> dict[str, list[int]]:
        """The places in `stimuli` of each type of video, if there are several, and of all together."""
        kinds = np.array([stimulus.kind for stimulus in self.stimuli])
        named = sorted(set(kinds.tolist()) - {""}) if len(set(kinds)) > 1 else []
        return {kind: np.flatnonzero(kinds == kind).tolist() for kind in named} | {ALL: list(range(len(kinds)))}

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row for each trial that has gaze, with its `label` and its number of `fixations`."""
        parts = []
        for stimulus in self.stimuli:
            labels = trial_labels(stimulus.name, stimulus.fixations).assign(label=self.labels(stimulus.fixations))
            parts.append(labels.value_counts(sort=False).rename("fixations").reset_index())
        return pd.concat(parts, ignore_index=True)

    def observers(self) -> pd.DataFrame:
        """A row for each condition, with what was recorded under it and how many trials were excluded."""
        counts = self.trials.groupby("label").agg(
            observers=("observer", "nunique"),
            clips=("media", "nunique"),
            trials=("media", "size"),
            fixations=("fixations", "sum"),
        )
        excluded = self.excluded()["condition"].value_counts()
        counts = counts.reindex(list(dict.fromkeys([*self.conditions, *excluded.index])), fill_value=0)
        counts["trials_excluded"] = excluded.reindex(counts.index, fill_value=0)
        return counts.rename_axis("condition").reset_index()

    def excluded(self) -> pd.DataFrame:
        """A row for each trial that the data set excludes for its quality, with the reason."""
        quality = self.dataset.quality
        is_studied = quality["media"].isin([stimulus.name for stimulus in self.dataset])
        rows = quality[quality["excluded"].astype(bool) & is_studied]
        rows = rows.assign(condition=self.filled(rows[self.by].to_numpy(object)))
        return rows[["observer", "condition", "media", "trial", "reason"]].reset_index(drop=True)

    def _column(self, fixations: Fixations) -> Array:
        return fixations.conditions if self.by == "condition" else fixations.groups

    @cached_property
    def _has_labels(self) -> bool:
        return any(any(self._column(stimulus.fixations)) for stimulus in self.stimuli)


def trial_labels(media: str, fixations: Fixations) -> pd.DataFrame:
    """The TRIAL columns of each fixation."""
    columns = (media, fixations.observers, fixations.conditions, fixations.groups, fixations.trials)
    return pd.DataFrame(dict(zip(TRIAL, columns, strict=True)))


def onsets_s(fixations: Fixations) -> Array:
    """When each starts: on a video's clock, or since a still appeared. NaN where the data set does not say."""
    return np.where(np.isnan(fixations.start_s), fixations.onset_s, fixations.start_s)


def scanpaths(stimulus: Stimulus) -> tuple[pd.DataFrame, Fixations, Array]:
    """The stimulus's trials, its fixations in the order of trial and time, and the row of each one's trial."""
    labels = trial_labels(stimulus.name, stimulus.fixations)
    trial_of = labels.groupby(TRIAL, sort=False).ngroup().to_numpy()
    # Fixations without times keep the order of their rows.
    order = np.lexsort((np.nan_to_num(onsets_s(stimulus.fixations)), trial_of))
    return labels.drop_duplicates(ignore_index=True), stimulus.fixations.where(order), trial_of[order]
