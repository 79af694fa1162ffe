"""The temporal stage's model: a mixture of three densities, whose shares depend on the scene.

Viewers look at objects (what the appearance network finds, more so where it is alive), at movement, or at the centre.
Each density is log-linear in a few maps. However wrong one is, it can only misplace its own share of the gaze.
"""

from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from gazecast.geometry import Array
from gazecast.models.default.temporal.inputs import MAP_INPUTS, SCENE_INPUTS

# The maps that each density may use.
COMPONENTS = {
    "objects": ("appearance", "lasting", "novel", "alive", "deforming", "eccentricity"),
    "movement": ("nearby", "speed", "speed nearby", "speed for long", "contrast", "onset", "eccentricity"),
    "centre": ("nearby", "eccentricity"),
}
PULL = "pull"  # the scene also scales the pull of the centre on all three
GATE_INPUTS = ("bias", *SCENE_INPUTS)
_LEAST_SHARES = (0.2, 0.02, 0.02)  # whatever the scene
_PULL_RANGE = 0.7  # the log of the most by which the scene may raise or lower the pull

# As cues.json holds them: for each component and for PULL, the coefficient of each input by its name.
NamedCoefficients = dict[str, dict[str, float]]


class Coefficients(NamedTuple):
    maps: Any  # (COMPONENTS, MAP_INPUTS)
    gates: Any  # (COMPONENTS and PULL, GATE_INPUTS)

    @classmethod
    def from_named(cls, named: NamedCoefficients) -> "Coefficients":
        """Those that are not named are 0."""
        for part, values in named.items():
            for name, value in values.items():
                if part not in (*COMPONENTS, PULL) or name not in (*COMPONENTS.get(part, ()), *GATE_INPUTS):
                    raise ValueError(f"there is no coefficient called {part} {name}")
                if not abs(value) < 100:
                    raise ValueError(f"the coefficient {part} {name} must lie between -100 and 100")

        def table(parts: Any, names: tuple[str, ...]) -> Array:
            return np.array([[named.get(part, {}).get(name, 0) for name in names] for part in parts], np.float32)

        return cls(table(COMPONENTS, MAP_INPUTS), table([*COMPONENTS, PULL], GATE_INPUTS))

    def named(self) -> NamedCoefficients:
        gates = zip([*COMPONENTS, PULL], self.gates.tolist(), strict=True)
        named = {part: dict(zip(GATE_INPUTS, row, strict=True)) for part, row in gates}
        for (part, names), row in zip(COMPONENTS.items(), self.maps.tolist(), strict=True):
            named[part] = {name: row[MAP_INPUTS.index(name)] for name in names} | named[part]
        return named


def components(coefficients: Coefficients, maps: Any, scene: Any, areas: Any, xp: ModuleType = np) -> Any:
    """Each component's part of the density, as (..., COMPONENTS, pixels). Their sum has a mean of 1.

    `maps` is (..., MAP_INPUTS, pixels), `scene` (..., SCENE_INPUTS), and `areas` each pixel's share of the surface as
    (..., 1, pixels). `xp` is NumPy, or PyTorch for fitting.
    """
    gates = (scene @ coefficients.gates[:, 1:].T + coefficients.gates[:, 0])[..., None]
    odds, least = xp.exp(gates[..., :-1, :].clip(-20, 20)), xp.asarray(_LEAST_SHARES, dtype=xp.float32)[:, None]
    shares = least + (1 - least.sum()) * odds / odds.sum(axis=-2, keepdims=True)
    pull = xp.exp(_PULL_RANGE * xp.tanh(gates[..., -1:, :]))
    logs = coefficients.maps[:, :-1] @ maps[..., :-1, :] + pull * coefficients.maps[:, -1:] * maps[..., -1:, :]
    densities = xp.exp(logs.clip(-40, 40))
    return densities * (shares / (densities * areas).sum(axis=-1, keepdims=True))
