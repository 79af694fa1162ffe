"""python benchmarks/stages.py CALL: run a library call, and print where the default model's CPU time went."""

import json
import sys
import time
from collections import Counter

from gazecast.cues import appearance, direction, motion, speaker, spectra, speech

import gazecast
from gazecast.models.default import fusion

STAGES = {
    "appearance": [(appearance.Appearance, "look")],
    "motion": [(motion.Motion, "measure")],
    "speakers": [
        (speaker.People, "watch"),
        (speaker.People, "present"),
        (speech.Speech, "hear"),
        (speech.Speech, "presence"),
    ],
    "sound": [(spectra.Spectrometer, "take"), (direction.SoundDirection, "hear"), (direction.SoundDirection, "map")],
    "fusion": [(fusion.Fusion, "step")],
}
spent = Counter()


def timed(stage, method):
    def run(*arguments, **options):
        start = time.thread_time()
        result = method(*arguments, **options)
        spent[stage] += time.thread_time() - start
        return result

    return run


if __name__ == "__main__":
    for stage, methods in STAGES.items():
        for owner, name in methods:
            setattr(owner, name, timed(stage, getattr(owner, name)))
    name, arguments, options = json.loads(sys.argv[1])
    getattr(gazecast, name)(*arguments, **options)
    print(json.dumps({"decoding and the rest": time.process_time() - spent.total(), **{s: spent[s] for s in STAGES}}))
