"""Scoring over a data set. Each clip's scores are cached, so that an interrupted benchmark carries on."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any

import pandas as pd

from gazecast.datasets.dataset import Stimulus
from gazecast.errors import InputError, WorkerError
from gazecast.evaluation.conventions import METRICS
from gazecast.evaluation.providers import MapProvider
from gazecast.evaluation.scoring import COUNTS, Scorer
from gazecast.files import atomic
from gazecast.progress import Reporter
from gazecast.workers import Workers

FLOOR = "prior"
CEILING = "other observers"
_LABELS = ("model", "condition", "media", "type")
_COLUMNS = (*_LABELS, *METRICS, *COUNTS, "seconds", "predicted_frames", "read_as", "error")

_Row = dict[str, Any]


@dataclass(frozen=True)
class Evaluator:
    """Scores one model after another on the same stimuli, under one listening condition."""

    scorer: Scorer
    stimuli: list[Stimulus]
    condition: str
    audio: str  # how much the models may hear
    reporter: Reporter
    cache: Path | None = None
    workers: Workers = field(default_factory=Workers)

    def evaluate(self, provider: MapProvider, name: str) -> pd.DataFrame:
        """A row for each clip. One that fails gets its error, and the rest go on."""

        def score(stimulus: Stimulus) -> _Row:
            maps = provider.maps(stimulus, self.audio, self.workers)
            how = {"seconds": maps.seconds, "predicted_frames": maps.predicted_frames, "read_as": maps.read_as}
            return self.scorer.score(stimulus, maps) | how

        def cache_key(stimulus: Stimulus) -> str:
            return f"{provider.name} {self.audio} {provider.fingerprint(stimulus)}"

        table = self._table(name, score, cache_key)
        for read_as, count in table["read_as"].value_counts().drop("", errors="ignore").items():
            self.reporter.note(f"{name}: the maps of {count} of {len(table)} clips are read as: {read_as}.")
        return table

    def ceiling(self) -> pd.DataFrame:
        """A row for each clip, with the scores of observers as predictors of one another."""
        return self._table(CEILING, self.scorer.ceiling, lambda _: CEILING)

    def _table(
        self, name: str, score: Callable[[Stimulus], _Row], cache_key: Callable[[Stimulus], str]
    ) -> pd.DataFrame:
        def attempt(stimulus: Stimulus) -> _Row | InputError | WorkerError:
            try:
                return self._cached(stimulus, score, cache_key)
            except (InputError, WorkerError) as error:
                return error

        rows: list[_Row] = []
        for stimulus, outcome in zip(self.stimuli, self.workers.each(attempt, self.stimuli), strict=True):
            row = dict(zip(_LABELS, (name, self.condition, stimulus.name, stimulus.kind), strict=True))
            row |= {"read_as": "", "error": ""}
            if isinstance(outcome, Exception):
                self.reporter.failed(outcome)
                rows.append(row | {"error": str(outcome)})
            else:
                rows.append(row | outcome)
            self.reporter.progress(f"{name}, {self.condition}", len(rows) / len(self.stimuli))
        whole_numbers = dict.fromkeys((*COUNTS, "predicted_frames"), "Int64")
        return pd.DataFrame(rows, columns=_COLUMNS).astype(whole_numbers).assign(**self.scorer.settings)

    def _cached(
        self, stimulus: Stimulus, score: Callable[[Stimulus], _Row], cache_key: Callable[[Stimulus], str]
    ) -> _Row:
        if self.cache is None:
            return score(stimulus)
        described = f"{cache_key(stimulus)} {stimulus.name} {self.scorer.fingerprint(stimulus)}"
        digest = sha256(described.encode(errors="replace")).hexdigest()
        path = self.cache / f"{digest[:32]}.json"
        if not path.exists():
            scores = score(stimulus)
            with atomic(path) as draft:
                draft.write_text(json.dumps(scores))
        return json.loads(path.read_text())
