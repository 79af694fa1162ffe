"""Scoring a source over a data set, keeping each clip's scores so that an interrupted run carries on."""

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
from gazecast.evaluation.scoring import COUNTS, Scorer, Scores
from gazecast.evaluation.sources import Source
from gazecast.files import atomic
from gazecast.progress import Reporter
from gazecast.workers import Workers

CEILING = "other observers"
_COLUMNS = ("model", "condition", "media", "type", *METRICS, *COUNTS, "seconds", "predicted_frames", "error")


@dataclass(frozen=True)
class Run:
    scorer: Scorer
    stimuli: list[Stimulus]
    condition: str
    audio: str
    reporter: Reporter
    cache: Path | None = None
    workers: Workers = field(default_factory=Workers)

    def of(self, source: Source, name: str | None = None) -> pd.DataFrame:
        """A row for each clip. One that fails gets its error, and the rest go on."""

        def score(stimulus: Stimulus) -> Scores:
            maps = source.maps(stimulus, self.audio, self.workers)
            return self.scorer.score(stimulus, maps.at) | {"seconds": maps.seconds, "predicted_frames": maps.frames}

        return self._rows(
            name or source.name, score, lambda each: f"{source.name} {self.audio} {source.fingerprint(each)}"
        )

    def ceiling(self) -> pd.DataFrame:
        return self._rows(CEILING, self.scorer.ceiling, lambda _: CEILING)

    def _rows(
        self, name: str, score: Callable[[Stimulus], Scores], identity: Callable[[Stimulus], str]
    ) -> pd.DataFrame:
        def attempt(stimulus: Stimulus) -> Scores | InputError | WorkerError:
            try:
                return self._kept(stimulus, score, identity(stimulus))
            except (InputError, WorkerError) as error:
                return error

        rows: list[dict[str, Any]] = []
        for stimulus, scores in zip(self.stimuli, self.workers.each(attempt, self.stimuli), strict=True):
            row = {"model": name, "condition": self.condition, "media": stimulus.name, "type": stimulus.kind}
            if isinstance(scores, Exception):
                self.reporter.failed(scores)
            rows.append(row | ({"error": str(scores)} if isinstance(scores, Exception) else scores | {"error": ""}))
            self.reporter.progress(f"{name}, {self.condition}", len(rows) / len(self.stimuli))
        table = pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys((*COUNTS, "predicted_frames"), "Int64"))
        return table.assign(**self.scorer.settings)

    def _kept(self, stimulus: Stimulus, score: Callable[[Stimulus], Scores], identity: str) -> Scores:
        if self.cache is None:
            return score(stimulus)
        described = f"{identity} {stimulus.name} {self.scorer.fingerprint(stimulus)}"
        path = self.cache / f"{sha256(described.encode(errors='replace')).hexdigest()[:32]}.json"
        if not path.exists():
            scores = score(stimulus)
            with atomic(path) as draft:
                draft.write_text(json.dumps(scores))
        return json.loads(path.read_text())
