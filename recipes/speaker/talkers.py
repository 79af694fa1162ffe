"""Clips of single people, reduced to what training needs: the face, its mouth's path, and the voice."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from gazecast.active_speaker.network_inputs import band_energies
from gazecast.active_speaker.tracks import FaceTracker
from gazecast.geometry import Array
from gazecast.media import Layout, Picture, open_clip
from gazecast.perception.appearance import AppearanceNetwork
from gazecast.perception.spectra import HOP_S, spectra_of

FPS = 25
PATCH_SIDE, FACE_SIDE = 88, 44  # pixels of what is kept of each frame, and of the face in it
_TILE, _ROWS, _COLUMNS = 160, 2, 3  # clips are tiled, so that one run of the face detector serves six
_DETECT_EVERY = 4  # frames
_LONGEST_FRAMES = 20 * FPS
_PAUSE_FRAMES = 7  # a shorter silence lies within a phrase


class Talker(NamedTuple):
    patches: Array  # (frames, PATCH_SIDE, PATCH_SIDE), grey
    mouths: Array  # (frames, 3): where the tracker has the mouth (x, y) and the face's side, in the patch's pixels
    energies: Array  # (windows, bands) every HOP_S from the first frame on, with a mean of 1
    voiced: Array  # (frames,): whether the frame lies within a phrase


def read_talkers(paths: Sequence[Path], weights: Path) -> Iterator[tuple[Path, Talker]]:
    """Clips in which no face is found are left out."""
    paths = sorted(paths, key=lambda path: open_clip(path, projection="flat").duration_s)
    for first in range(0, len(paths), _ROWS * _COLUMNS):
        group = paths[first : first + _ROWS * _COLUMNS]
        starts, films = zip(*map(_film, group), strict=True)
        for path, start_s, film, mouths in zip(group, starts, films, _track(films, weights), strict=True):
            if np.isfinite(mouths[:, 0]).mean() > 0.5:
                energies = _energies(path, start_s, len(film))
                yield path, Talker(*_patches(film, mouths), energies, _voiced(energies, len(film)))


def _film(path: Path) -> tuple[float, Array]:
    """The first frame's time, and the centred squares of the frames. The clip must run at FPS."""
    clip = open_clip(path, projection="flat")
    height, width = (round(_TILE * length / min(clip.layout.shape)) for length in clip.layout.shape)
    left = (width - _TILE) // 2
    frames = [(time, picture.rgb((height, width))) for time, picture in islice(clip.frames(), _LONGEST_FRAMES)]
    return frames[0][0], np.array([image[:_TILE, left : left + _TILE] for _, image in frames])


def _track(films: Sequence[Array], weights: Path) -> list[Array]:
    """For each film, (frames, 3) of mouth and face side in its pixels; NaN without a face."""
    layout = Layout((_ROWS * _TILE, _COLUMNS * _TILE))
    network, tracker = AppearanceNetwork(layout.surface, weights), FaceTracker(layout.surface)
    mouths = [np.full((len(film), 3), np.nan) for film in films]
    corners = [np.array([tile % _COLUMNS, tile // _COLUMNS]) * _TILE for tile in range(len(films))]
    pixels = np.array(layout.shape[::-1])
    for frame in range(0, max(map(len, films)), _DETECT_EVERY):
        mosaic = np.zeros((*layout.shape, 3), np.uint8)
        for film, (x, y) in zip(films, corners, strict=True):
            mosaic[y : y + _TILE, x : x + _TILE] = film[min(frame, len(film) - 1)]
        tracker.update(frame / FPS, network.run(Picture.from_rgb(mosaic, layout)).faces, cut=False)
        real = [track for track in tracker.tracks if track.is_real(frame / FPS)]
        for track in sorted(real, key=lambda track: track.face.size.prod()):
            face = track.face
            for path, corner in zip(mouths, corners, strict=True):
                if np.abs(face.centre * pixels - corner - _TILE / 2).max() < _TILE / 4:
                    mouth = (face.centre + face.mouth) * pixels - corner
                    path[frame : frame + _DETECT_EVERY] = *mouth, np.sqrt((face.size * pixels).prod())
    return mouths


def _patches(film: Array, mouths: Array) -> tuple[Array, Array]:
    found = np.flatnonzero(np.isfinite(mouths[:, 0]))
    mouths = np.column_stack([np.interp(np.arange(len(film)), found, column) for column in mouths[found].T])
    *centre, side = np.median(mouths, axis=0)
    size = round(_TILE * FACE_SIDE / side)
    centre = np.multiply(centre, size / _TILE)
    greys = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in film)
    smalls = (cv2.resize(grey, (size, size), interpolation=cv2.INTER_AREA) for grey in greys)
    middle = tuple((centre.round() - 0.5).tolist())
    patches = np.array([cv2.getRectSubPix(small, (PATCH_SIDE, PATCH_SIDE), middle) for small in smalls])
    return patches, mouths * size / _TILE - [*(centre.round() - PATCH_SIDE / 2), 0]


def _energies(path: Path, start_s: float, frames: int) -> Array:
    spectra = spectra_of(open_clip(path, projection="flat", audio="mono").blocks())
    times = start_s + np.arange(0, frames / FPS, HOP_S)
    energies = np.column_stack([np.interp(times, spectra.times, band) for band in band_energies(spectra).T])
    return (energies / energies.mean()).astype(np.float32)


def _voiced(energies: Array, frames: int) -> Array:
    level = np.log10(cv2.blur(energies[:, 3:].sum(axis=1), (1, 3)).ravel() + 1e-9)
    quiet, loud = np.percentile(level, [3, 90])
    threshold = max(loud - 2.0, quiet + 0.35 * (loud - quiet))
    above = np.interp(np.arange(frames) / FPS / HOP_S, np.arange(len(level)), level) > threshold
    return cv2.morphologyEx(above.astype(np.uint8), cv2.MORPH_CLOSE, np.ones(_PAUSE_FRAMES, np.uint8)).ravel() > 0
