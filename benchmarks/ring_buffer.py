"""python benchmarks/ring_buffer.py VIDEO: OmniAVS with each frame encoded once, and with every window anew."""

import sys
import time
from dataclasses import replace

import numpy as np

import gazecast
from gazecast.models.omniavs import OmniAVSModel

if __name__ == "__main__":
    clip = gazecast.open_clip(sys.argv[1])
    gazecast.predict(replace(clip, span=(0, 0.2)), "omniavs")  # loads the encoders
    maps, seconds = [], []
    for remember in (True, False):
        start = time.perf_counter()
        maps.append(list(gazecast.predict(replace(clip, span=(0, 3)), OmniAVSModel(remember=remember))))
        seconds.append(time.perf_counter() - start)
    difference = np.abs(np.subtract(*maps)).max()
    print(f"3 s take {seconds[0]:.1f} s, {seconds[1] / seconds[0]:.1f} times as fast; maps differ by {difference:.0e}")
