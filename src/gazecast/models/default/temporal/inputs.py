"""What the temporal stage measures as a shot goes on.

Every input is a ratio or lies in a fixed range. None tells left from right, or how long the clip has run.
"""

from collections.abc import Sequence
from math import exp, sqrt
from typing import NamedTuple

import cv2
import numpy as np

from gazecast.geometry import Array, Map, Surface, grid
from gazecast.models.default.cue import Evidence
from gazecast.perception.captions import TextLine
from gazecast.perception.motion import Movement, coarse_shape

# Lengths are in widths of a 16:9 picture, and speeds in such widths a second.
_SPHERE_WIDTH = 0.3  # of the equator: a headset shows about 110 degrees
_FINE, _NEAR, _WIDE, _SURROUND = 0.008, 0.02, 0.04, 0.08  # the standard deviations of the blurs
_SHORT_S, _MEDIUM_S, _LONG_S = 0.35, 0.7, 2.5  # the memories
_AFTER_CUT_S = 0.8
_SLOW = 0.002  # the speed that starts to count in a still scene
_FAINT_CHANGE = 0.5  # grey levels
_LIVELY_CHANGE = 3.0  # a face that breathes and blinks changes so much; more adds nothing to being alive
_UNLIKELY = 0.02  # a density below which the network's differences mean nothing
_SOME_DENSITY = 0.5
_FAINT_FACE, _SURE_FACE = 0.25, 0.55  # confidences
_FACE_CORE = 0.35  # in face sizes
_CENTRE_PULL = 4.0  # by which the middle of the picture counts more for what the scene is like
_LARGEST_LOG_RATIO = 4.0
_EXTREME = {"busy": 4.0, "lone": 2.5}  # the values that count as 1

MAP_INPUTS = (
    "appearance",  # the log of the network's density
    "lasting",  # the same over the last second, carried along with what moves
    "nearby",  # the same, blurred widely
    "novel",  # the log ratio of the density to what it has been there for seconds
    "alive",  # anything changes there on the screen, unlike on a logo or a poster
    "deforming",  # change that is no movement, against the picture's mean: something appears, or a face acts
    "speed",  # against the background and the picture's mean
    "speed nearby",
    "speed for long",  # high on water, leaves and traffic lanes
    "contrast",  # of velocity against its surroundings, as small moving things have
    "onset",  # the log ratio of change to what it has been there for seconds
    "eccentricity",  # squared
)
SCENE_INPUTS = (  # each from 0 to 1
    "faces",  # the root of the share of the network's density that lies on faces
    "busy",  # the mean speed against the background
    "lone",  # how far that speed is gathered in one place
    "after cut",  # 1 as a shot starts, and soon 0
)


class Inputs(NamedTuple):
    maps: Array  # (MAP_INPUTS, rows, columns), at the shape of `coarse_shape`
    scene: Array  # (SCENE_INPUTS,)


class ShotHistory:
    """Running means over one shot. Each follows things, the background or the screen."""

    def __init__(self, surface: Surface) -> None:
        self._surface, self._shape = surface, coarse_shape(surface)
        self._width = _SPHERE_WIDTH if surface.wraps else sqrt(16 / 9 / surface.aspect)  # in picture widths
        self._points = grid(self._shape).astype(np.float32)
        self._eccentricity = np.square(surface.eccentricity(self._points)).astype(np.float32)
        self._centre = np.exp(-_CENTRE_PULL * self._eccentricity)
        self._means: dict[str, tuple[Array, Array]] = {}  # with the number of moments in them
        self._age_s = 0.0

    def update(self, evidence: Evidence, elapsed_s: float) -> Inputs:
        """Call for each moment in order."""
        gaze, movement = evidence.appearance.gaze, evidence.movement
        density = self._surface.normalise(self._surface.resize(np.exp(gaze - gaze.max()), self._shape))
        self._age_s += elapsed_s
        if movement is None:
            self._means, self._age_s = {}, 0.0
            movement = self._standstill()
        elif evidence.text_lines:
            movement = self._without_text(movement, evidence.text_lines)
        things, background, screen = self._remember(density, movement, elapsed_s)
        if evidence.movement is None:  # the standstill was not seen, and must not be remembered
            self._means = {}
        lasting, speed, contrast, deforming = things
        usual_density, usual_speed, change, usual_change = background
        [alive] = screen
        gathered = self._surface.normalise(self._blur(speed, _NEAR) + _SLOW / 2)
        maps = {
            "appearance": np.log(self._blur(density, _FINE) + _UNLIKELY / 20),
            "lasting": np.log(self._blur(lasting, _FINE) + _UNLIKELY),
            "nearby": np.log(self._blur(density, _WIDE) + _UNLIKELY),
            "novel": self._log_ratio(density, usual_density, _SOME_DENSITY),
            "alive": np.log1p(self._blur(alive, _NEAR)),
            "deforming": self._relative(deforming, _NEAR, _FAINT_CHANGE),
            "speed": self._relative(speed, _FINE, _SLOW),
            "speed nearby": self._relative(speed, _WIDE, _SLOW),
            "speed for long": self._relative(usual_speed, _NEAR, _SLOW),
            "contrast": self._relative(contrast, _NEAR, _SLOW),
            "onset": self._log_ratio(change, usual_change, 2 * _FAINT_CHANGE),
            "eccentricity": self._eccentricity,
        }
        scene = {
            "faces": sqrt(self._share_on_faces(density, evidence)),
            "busy": np.log1p(self._surface.mean(speed) / _SLOW),
            "lone": self._surface.mean(gathered * np.log(gathered)),
            "after cut": exp(-self._age_s / _AFTER_CUT_S),
        }
        return Inputs(
            np.stack([maps[name] for name in MAP_INPUTS]),
            np.array([scene[name] / _EXTREME.get(name, 1) for name in SCENE_INPUTS], np.float32).clip(0, 1),
        )

    def _remember(self, density: Map, movement: Movement, elapsed_s: float) -> list[list[Map]]:
        """The running means that move with things, those that move with the background, and those that stay."""
        per_width = np.float32(1 / self._width)
        speed = self._surface.resize(movement.speed, self._shape) * per_width
        across, down = cv2.split((movement.velocity - movement.camera) * per_width)
        contrast = cv2.magnitude(across - self._blur(across, _SURROUND), down - self._blur(down, _SURROUND))
        things = [(density, _MEDIUM_S), (speed, _SHORT_S), (contrast, _SHORT_S), (movement.unexplained, _SHORT_S)]
        background = [(density, _LONG_S), (speed, _LONG_S), (movement.change, _SHORT_S), (movement.change, _LONG_S)]
        screen = [(np.minimum(movement.change, _LIVELY_CHANGE), 2 * _MEDIUM_S)]
        return [
            self._running_means("things", things, movement.velocity, elapsed_s),
            self._running_means("background", background, movement.camera, elapsed_s),
            self._running_means("screen", screen, None, elapsed_s),
        ]

    def _running_means(
        self, name: str, parts: list[tuple[Map, float]], velocity: Array | None, elapsed_s: float
    ) -> list[Map]:
        """Of some maps, each with its memory in seconds, after the earlier means have moved at that velocity."""
        means, counts = np.stack([values for values, _ in parts]), np.ones(len(parts), np.float32)
        if name in self._means:
            before, earlier_counts = self._means[name]
            if velocity is not None:
                origins = self._points - velocity * np.array([elapsed_s, elapsed_s * self._surface.aspect], np.float32)
                before = np.stack(cv2.split(self._surface.lookup(cv2.merge(list(before)), origins)))
            counts += earlier_counts * np.exp(-elapsed_s / np.array([memory_s for _, memory_s in parts], np.float32))
            means = before + (means - before) / counts[:, None, None]
        self._means[name] = means, counts
        return list(means)

    def _without_text(self, movement: Movement, lines: Sequence[TextLine]) -> Movement:
        """Text that stands on the screen only seems to move against a moving background."""
        bare = np.ones(self._shape, np.float32)
        for line in lines:
            bare[line.pixels(self._shape, margin=1)] = 0
        return movement._replace(
            speed=self._surface.resize(movement.speed, self._shape) * bare,
            velocity=movement.camera + (movement.velocity - movement.camera) * bare[..., None],
            change=movement.change * bare,
            unexplained=movement.unexplained * bare,
        )

    def _standstill(self) -> Movement:
        nothing, nowhere = np.zeros(self._shape, np.float32), np.zeros((*self._shape, 2), np.float32)
        return Movement(nothing, nowhere, nowhere, nothing, nothing)

    def _blur(self, values: Map, sigma: float) -> Map:
        return self._surface.blur(values, sigma * self._width)

    def _relative(self, values: Map, sigma: float, faint: float) -> Map:
        """How far the blurred values stand above their mean, as a log ratio. Where all moves, nothing stands out."""
        ratio = self._blur(values, sigma) / np.float32(faint + self._surface.mean(values))
        return np.minimum(np.log1p(ratio), _LARGEST_LOG_RATIO)

    def _log_ratio(self, now: Map, usual: Map, faint: float) -> Map:
        return np.log((self._blur(now, _NEAR) + faint) / (self._blur(usual, _NEAR) + faint))

    def _share_on_faces(self, density: Map, evidence: Evidence) -> float:
        faces = np.zeros(self._shape, np.float32)
        for face in evidence.appearance.faces:
            if sureness := float(np.interp(face.confidence, [_FAINT_FACE, _SURE_FACE], [0, 1])):
                core = np.maximum(_FACE_CORE * face.size, _FINE * self._width)
                np.maximum(faces, sureness * self._surface.blob(face.centre, core, self._shape), out=faces)
        return self._surface.mean(self._surface.normalise(density * self._centre) * faces)
