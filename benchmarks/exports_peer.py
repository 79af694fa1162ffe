"""python benchmarks/exports_peer.py DATA: load what `export` writes in pysaliency and pymovements, and compare."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pymovements
import pysaliency

import gazecast


class Brightness(pysaliency.SaliencyMapModel):
    def _saliency_map(self, stimulus):
        return stimulus.mean(axis=2)


def check_pysaliency(dataset, folder):
    """Their NSS on their copy must equal a direct calculation on ours."""
    gazecast.export(dataset, folder, format="pysaliency", rate_hz=0.25)
    stimuli, fixations = (pysaliency.read_hdf5(folder / name) for name in ("stimuli.hdf5", "fixations.hdf5"))
    ours = []
    for stimulus in dataset:
        for time, picture in stimulus.clip.pictures(0.25):
            if stimulus.clip.kind == "still" or stimulus.span_s[0] - 1e-3 <= time < stimulus.span_s[1]:
                grey = picture.rgb(stimulus.shape).mean(axis=2)
                ours += stimulus.surface.sample(
                    (grey - grey.mean()) / grey.std(), stimulus.gaze.at(time).points
                ).tolist()
    theirs = Brightness(caching=False).NSS(stimuli, fixations)
    assert len(fixations.x) == len(fixations.duration) == len(ours) and abs(theirs - np.mean(ours)) < 1e-6
    return f"pysaliency: {len(stimuli)} pictures, {len(ours)} fixations, NSS {theirs:.6f} against {np.mean(ours):.6f}"


def check_pymovements(dataset, folder):
    gazecast.export(dataset, folder, format="pymovements")
    [table] = pymovements.Dataset(folder / "dataset.yaml", path=folder).load().precomputed_events
    events = pymovements.Events(table.frame, trial_columns=["media", "observer", "condition", "trial"])
    ours = np.vstack([stimulus.fixations.points * stimulus.size for stimulus in dataset])
    assert np.allclose(np.sort(events.frame["location"].to_list(), axis=0), np.sort(ours, axis=0), atol=1e-3)
    return f"pymovements: {len(events)} events, at the same places"


if __name__ == "__main__":
    for name in ("photos", "crowds", "conversations"):
        dataset = gazecast.open_dataset(Path(sys.argv[1]) / name).split("val")
        for check in (check_pysaliency, check_pymovements):
            with tempfile.TemporaryDirectory() as scratch:
                print(name, check(dataset, Path(scratch, "export")))
