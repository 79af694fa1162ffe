"""The appearance network's time on one core with each trunk, in float32 and in int8, and what int8 does to its maps.

    python benchmarks/trunks.py DATA

The other trunk has untrained weights, which serve for timing. Quantisation is static, calibrated on training photos.
"""

import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import cv2
import numpy as np
from onnxruntime.quantization import QuantType, quant_pre_process, quantize_static

import gazecast
from gazecast.networks.appearance import AppearanceNet
from gazecast.perception.appearance import NETWORK
from gazecast.perception.runtime import WEIGHTS, new_session
from gazecast.training.export import export_appearance


def feed(stimulus):
    image = cv2.imread(str(stimulus.path), cv2.IMREAD_COLOR_RGB)
    return {"image": cv2.resize(image, (448, 256), interpolation=cv2.INTER_AREA)[None]}


def quantised(path, out, feeds):
    quant_pre_process(path, out, skip_symbolic_shape=True)
    reader = SimpleNamespace(get_next=partial(next, iter(feeds), None))
    # Weights of 7 bits cannot saturate on a CPU without VNNI.
    quantize_static(out, out, reader, per_channel=True, reduce_range=True, activation_type=QuantType.QUInt8)
    return out


def measure(path, feeds):
    """The least CPU time of a pass in ms, and each picture's density."""
    session, times, densities = new_session(path), [], []
    for each in feeds:
        start = time.process_time()
        gaze = session.run(None, each)[0][0]
        times.append(time.process_time() - start)
        densities.append(np.exp(gaze - gaze.max()))
    return 1000 * min(times), densities


def nss(density, stimulus):
    return stimulus.surface.sample((density - density.mean()) / density.std(), stimulus.fixations.points).mean()


def main(data, scratch):
    photos = gazecast.open_dataset(data / "photos")
    calibration = [feed(each) for each in list(photos.split("train"))[1:33]]
    tests = list(photos.split("val"))
    feeds = [feed(each) for each in tests]
    export_appearance(AppearanceNet("mobilenetv3_large_100"), scratch / "v3.onnx")
    for name, path in (("MobileNetV4-small (shipped)", WEIGHTS / NETWORK), ("MobileNetV3-large", scratch / "v3.onnx")):
        for kind, file in (("float32", path), ("int8", quantised(path, scratch / "int8.onnx", calibration))):
            milliseconds, densities = measure(file, feeds)
            score = f", NSS {np.mean(list(map(nss, densities, tests))):.2f}" if path.parent == WEIGHTS else ""
            print(f"{name}, {kind}: {milliseconds:.1f} ms{score}")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
