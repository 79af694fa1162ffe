"""python benchmarks/stages.py CALL: run a library call, and print where the default model's CPU time went.

CALL is JSON: the function's name, its arguments and its options, as in '["predict", ["talk.mp4"], {}]'.
"""

import json
import sys
import threading
import time
from collections import Counter

import gazecast
from gazecast.active_speaker.detector import SpeakerDetector
from gazecast.models.default.fusion import Fusion
from gazecast.perception.captions import TextTracker
from gazecast.perception.features import MotionAndSoundStage, PictureStage
from gazecast.perception.motion import Motion
from gazecast.perception.shots import CutDetector

STAGES = {
    "appearance": [(PictureStage, "process"), (TextTracker, "update")],
    "motion": [(Motion, "measure"), (CutDetector, "is_cut")],
    "speakers": [(SpeakerDetector, "_watch"), (SpeakerDetector, "_judge")],
    "sound": [(MotionAndSoundStage, "hear"), (MotionAndSoundStage, "process")],
    "fusion": [(Fusion, "step")],
}
spent = Counter()
counted = threading.local()  # the seconds of this thread that some stage has had


def timed(stage, method):
    """A stage that runs within another is not counted twice."""

    def run(*arguments, **options):
        start, counted_before = time.thread_time(), getattr(counted, "seconds", 0.0)
        result = method(*arguments, **options)
        whole = time.thread_time() - start
        spent[stage] += whole - (getattr(counted, "seconds", 0.0) - counted_before)
        counted.seconds = counted_before + whole
        return result

    return run


if __name__ == "__main__":
    for stage, methods in STAGES.items():
        for owner, name in methods:
            setattr(owner, name, timed(stage, getattr(owner, name)))
    name, arguments, options = json.loads(sys.argv[1])
    getattr(gazecast, name)(*arguments, **options)
    print(json.dumps({"decoding and the rest": time.process_time() - spent.total(), **{s: spent[s] for s in STAGES}}))
