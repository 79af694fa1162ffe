"""A linear classifier over features from edges to faces (Judd, Ehinger, Durand and Torralba 2009)."""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np
from scipy import fft

from gazecast.geometry import Array, Map, Surface, grid
from gazecast.models.classical.blocks import eccentricities, filtered, intensity, rarity, smooth, stretch
from gazecast.models.classical.frame_input import FrameInput
from gazecast.models.classical.itti import conspicuities

SHAPE = (128, 128)


def judd(frame: FrameInput) -> Map:
    return smooth(np.tensordot(frame.fitted["judd_weights"], features(frame), 1), 1, frame.surface)


def features(frame: FrameInput) -> Array:
    """(features, *SHAPE)"""
    surface, rgb = frame.surface, frame.rgb(SHAPE)
    bands = _bands(intensity(rgb), surface)
    energies = [smooth(np.abs(band), 1.3, surface) for band in bands]
    found = [
        *(energy / (energy.mean() + 1e-4) for energy in energies),
        *(surface.resize(stretch(each), SHAPE) for each in conspicuities(frame)),
        *cv2.split(rgb),
        *_colour_rarities(rgb, surface),
        _strangeness(bands, surface),
        _horizon(intensity(rgb)),
        *_people(frame),
        eccentricities(SHAPE, surface),
    ]
    return np.array(found, np.float32)


def _bands(grey: Map, surface: Surface) -> Array:
    """A steerable pyramid without decimation: what is finest, then four orientations at three scales."""
    padded = surface.pad(cv2.copyMakeBorder(grey, 16, 16, 0, 0, cv2.BORDER_REFLECT), 16)
    return fft.ifft2(fft.fft2(padded - padded.mean()) * _masks()).real[:, 16:-16, 16:-16]


@cache
def _masks() -> Array:
    down, across = np.meshgrid(*(fft.fftfreq(side + 32) for side in SHAPE), indexing="ij")
    octaves, angle = -np.log2(2 * np.hypot(down, across) + 1e-9), np.arctan2(down, across)
    rings = [np.cos(np.pi / 2 * (octaves - scale).clip(-1, 1)) for scale in (1, 2, 3)]
    oriented = [1j * ring * np.cos(angle - turn * np.pi / 4) ** 3 for ring in rings for turn in range(4)]
    return np.array([np.cos(np.pi / 2 * octaves.clip(0, 1)), *oriented], np.complex64)


def _colour_rarities(rgb: Array, surface: Surface) -> Iterator[Map]:
    levels = cv2.convertScaleAbs(rgb, alpha=255)
    for plane in cv2.split(levels):
        yield rarity(plane.astype(np.intp) * 100 // 256, surface)
    for reach in (0, 1, 2, 3, 5):
        median = filtered(lambda each, size=2 * reach + 1: cv2.medianBlur(each, size), levels, reach or 1, surface)  # type: ignore[misc]
        yield rarity(median.astype(np.intp) * 10 // 256 @ [100, 10, 1], surface)


def _strangeness(bands: Array, surface: Surface) -> Map:
    """The distance from the picture's usual mix of bands (after Torralba et al. 2006)."""
    values = bands.reshape(len(bands), -1)
    spread = values @ values.T / values.shape[1] + 1e-8 * np.eye(len(values), dtype=np.float32)
    return smooth(np.sqrt((values * (np.linalg.inv(spread) @ values)).sum(axis=0).clip(0)).reshape(SHAPE), 2.5, surface)


def _horizon(grey: Map) -> Map:
    """A band about the height at which the rows' brightness changes most."""
    rows, change = (
        np.arange(len(grey)),
        np.gradient(cv2.GaussianBlur(grey.mean(axis=1), (1, 0), 1, sigmaY=4).ravel()) ** 2,
    )
    height = np.average(rows, weights=change + 1e-9)
    return np.broadcast_to(np.exp(-0.5 * ((rows - height) / (len(grey) / 10)) ** 2)[:, None], grey.shape)


def _people(frame: FrameInput) -> tuple[Map, Map]:
    """Masks of bodies, which are taken to hang below the faces, and of the faces."""
    bodies, faces = np.zeros((2, *SHAPE), bool)
    for face in frame.faces():
        across, down = np.moveaxis(frame.surface.offset(face.centre, grid(SHAPE)) / face.size, -1, 0)
        faces |= (np.abs(across) < 0.5) & (np.abs(down) < 0.5)
        bodies |= (np.abs(across) < 1.5) & (down > -0.7) & (down < 5)
    return bodies, faces
