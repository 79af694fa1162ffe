"""Media that the tests make for themselves."""

import os
import struct
from contextlib import ExitStack
from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np

from gazecast.geometry import Direction, Plane, Sphere, grid
from gazecast.media.containers.mp4_boxes import append_to_entry, box
from gazecast.saliency import Estimate, Saliency
from gazecast.synthetic.pictures import Wall, portrait
from gazecast.synthetic.sounds import babble

RATE = 48_000


def texture(height=144, width=256, seed=0):
    """A flat picture with detail at several scales."""
    random = np.random.default_rng(seed)
    layers = [
        cv2.resize(random.normal(size=(n, 2 * n, 3)), (width, height), interpolation=cv2.INTER_CUBIC)
        for n in (3, 9, 27)
    ]
    return (128 + 22 * sum(layers)).clip(0, 255).astype(np.uint8)


@cache
def _panorama(height, seed):
    random = np.random.default_rng(seed)
    waves = random.normal(size=(3, 40)) * np.geomspace(1, 30, 40)
    phases = Sphere.vectors(grid((height, 2 * height))).astype("f") @ waves.astype("f") + random.uniform(
        0, 7, 40
    ).astype("f")
    return (128 + 7 * np.sin(phases) @ random.normal(size=(40, 3))).clip(0, 255).astype(np.uint8)


def panorama(height=160, seed=0, seats=()):
    """A pattern that is smooth on the sphere, with a portrait at each azimuth."""
    image = _panorama(height, seed).copy()
    for azimuth in seats:
        Wall(image.shape, Direction(azimuth, 0)).hang(image, portrait())
    return image


def with_portrait(image, x, y, height):
    """The picture with the portrait centred at these shares."""
    face = portrait()
    face = cv2.resize(face, (round(height * face.shape[1] / len(face)), height), interpolation=cv2.INTER_AREA)
    top, left = round(y * len(image) - height / 2), round(x * image.shape[1] - face.shape[1] / 2)
    image = image.copy()
    image[top : top + height, left : left + face.shape[1]] = face
    return image


def voice(seconds=1.0, seed=0, rate=RATE):
    return babble(seconds, rate, seed)


def plane_wave(signal, azimuth, elevation=0):
    x, y, z = Direction(azimuth, elevation).vector
    return np.outer([1, y, z, x], signal)


def diffuse(samples, seed=0, level=0.05):
    return np.random.default_rng(seed).normal(0, level, (4, samples)) * np.sqrt([[1], [1 / 3], [1 / 3], [1 / 3]])


def write(
    path, frames=(), *, fps=25, times=None, codec="libx264", options=None, pix_fmt="yuv420p", configure=None,
    sound=None, layout=None, sound_codec="aac", sound_options=None, sound_start=0.0, rate=RATE, muxer=None,
):  # fmt: skip
    """A file of RGB frames and (channels, samples) sound, written with nothing of gazecast's."""
    frames = list(frames)
    with av.open(f"file:{path}", "w", options=muxer or {}) as container:
        if frames:
            x264 = {"crf": "16", "preset": "veryfast"} if codec == "libx264" else {}
            video = container.add_stream(codec, fps, options=x264 | (options or {}))
            video.cctx.height, video.cctx.width, video.cctx.pix_fmt = *frames[0].shape[:2], pix_fmt
            clock = Fraction(1, fps) if times is None else Fraction(1, 1000)
            video.cctx.time_base = clock
            if configure:
                configure(video)
        packets = []
        if sound is not None:
            sound = np.atleast_2d(sound)
            layout = layout or {1: "mono", 2: "stereo", 4: "4.0"}[len(sound)]
            audio = container.add_stream(sound_codec, rate, layout=layout, options=sound_options or {})
            block = av.AudioFrame.from_ndarray(np.ascontiguousarray(sound.T, "f").reshape(1, -1), "flt", layout)
            block.sample_rate, block.pts, block.time_base = rate, round(sound_start * rate), Fraction(1, rate)
            packets += audio.encode(block) + audio.encode()
        for number, image in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
            frame.pts, frame.time_base = number if times is None else round(times[number] * 1000), clock
            packets += video.encode(frame)
        container.mux(packets + (video.encode() if frames else []))
    return path


def write_still(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), image[..., ::-1])[1].tobytes())
    return path


def write_wave(path, sound, guid="0100000000001000800000aa00389b71", mask=0):
    """WAVE_FORMAT_EXTENSIBLE, 16 bits."""
    count, data = len(sound), (sound.T * 32767).astype("<i2").tobytes()
    form = struct.pack(
        "<HHIIHHHHI", 0xFFFE, count, RATE, RATE * 2 * count, 2 * count, 16, 22, 16, mask
    ) + bytes.fromhex(guid)
    body = b"WAVEfmt " + struct.pack("<I", len(form)) + form + b"data" + struct.pack("<I", len(data)) + data
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    return path


def tag_sa3d(path, order, head_locked=False):
    fields = struct.pack(f">BBIBBI{len(order)}I", 0, 128 * head_locked, 1, 0, 0, len(order), *order)
    append_to_entry(path, b"soun", box(b"SA3D", fields))
    return path


def tag_v2(path, kind=b"equi", payload=bytes(16), stereo=0, pose=(0, 0, 0)):
    projection = box(
        b"proj",
        box(b"prhd", bytes(4), struct.pack(">3i", *(65536 * each for each in pose))),
        box(kind, bytes(4), payload),
    )
    append_to_entry(
        path, b"vide", box(b"st3d", bytes(4), bytes([stereo])) + box(b"sv3d", box(b"svhd", bytes(5)), projection)
    )
    return path


def remux(sources, target):
    """The streams of one file, or of several."""
    with ExitStack() as stack:
        new = stack.enter_context(av.open(target, "w"))
        olds = [stack.enter_context(av.open(path)) for path in (sources if isinstance(sources, list) else [sources])]
        streams = [[new.add_stream_from_template(stream) for stream in old.streams] for old in olds]
        for old, own in zip(olds, streams, strict=True):
            for packet in old.demux():
                if packet.dts is not None:
                    packet.stream = own[packet.stream_index]
                    new.mux(packet)
    return target


def decoded(path):
    """The times and RGB frames that a player would decode."""
    with av.open(f"file:{path}") as container:
        return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]


def result(points, surface=Plane(), cuts=(), fps=25):  # noqa: B008
    """A map for each frame, with gaze around one point or several."""
    estimates = (
        Estimate(number / fps, surface.density(each, surface.map_shape, 0.03) * 0.99 + 0.01, number in cuts)
        for number, each in enumerate(points)
    )
    return Saliency.collect(estimates, surface, {"model": "made"})


def through(image, name, arguments):
    """One of FFmpeg's filters."""
    graph, frame = av.filter.Graph(), av.VideoFrame.from_ndarray(image, "rgb24")
    source = graph.add_buffer(width=frame.width, height=frame.height, format="rgb24", time_base=1)
    graph.link_nodes(source, graph.add(name, arguments), graph.add("buffersink")).configure()
    graph.push(frame)
    return graph.pull().to_ndarray(format="rgb24")


class Trap:
    """Unpickling it makes that folder."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def damaged(content, random):
    """Cut off, with a stretch lost or blanked, or with a few bytes changed: at either end as often as anywhere."""
    size, content = len(content), bytearray(content)
    place = int(
        random.choice(
            [random.integers(size), random.integers(min(size, 600)), size - 1 - random.integers(min(size, 1500))]
        )
    )
    length, kind = int(random.choice([1, 4, 60])), random.integers(5)
    if kind == 0:
        return bytes(content[:place])
    room = len(content[place : place + length])
    content[place : place + length] = [b"", bytes(room), b"\xff" * room, random.bytes(room)][kind - 1]
    return bytes(content)


def tree(folder):
    """The files below a folder, without the records that gazecast keeps of its outputs."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.parent.name != ".gazecast")
    return sorted(str(path.relative_to(folder)) for path in files)


def correlation(a, b):
    return np.corrcoef(np.ravel(a), np.ravel(b))[0, 1]


def degrees_between(point, azimuth, elevation=0):
    return 360 * Sphere().distance(point, Direction(azimuth, elevation).point)


def mass_near(density, azimuth, elevation=0, radius=20):
    return Sphere().mean(density * (degrees_between(grid(density.shape), azimuth, elevation) < radius))


def puppet(opening, height=270):
    """The portrait with its jaw dropped by `opening`, from 0 to 1."""
    face = portrait()[40:440, 62:462]
    x, y = np.meshgrid(np.arange(400, dtype="f"), np.arange(400, dtype="f"))
    drop = np.float32(16 * opening) * np.exp(-(((x - 203) / 55) ** 4))
    moved = cv2.remap(face, x, y - drop * (y > 243) * np.clip((360 - y) / 50, 0, 1), cv2.INTER_LINEAR)
    moved[(y > 243) & (y < 243 + drop * np.clip(1 - ((x - 203) / 34) ** 2, 0, 1))] = (45, 20, 20)
    return cv2.resize(moved, (height, height), interpolation=cv2.INTER_AREA)


def mouthing(sound, fps=25, lead_s=0.0, height=270):
    """Frames of the puppet saying that sound."""
    times = np.arange(round(len(sound) / RATE * fps)) / fps + lead_s
    level = np.sqrt(cv2.blur(np.square(sound)[None], (RATE // 25, 1))[0].clip(0))
    openings = np.interp(times * RATE, np.arange(len(sound)), level / max(level.max(), 1e-9))
    return [_puppet(round(12 * opening), height) for opening in openings]


@cache
def _puppet(twelfths, height):
    return puppet(twelfths / 12, height)


def side_by_side(*people):
    return [np.hstack(tiles) for tiles in zip(*people, strict=True)]
