"""Features that need more than the base install."""

from importlib.util import find_spec

from gazecast.errors import UsageError

_PACKAGES = {"train": ("torch", "timm", "lightning", "transformers", "pydantic", "safetensors"), "cluster": ("ray",)}


def require(extra: str, feature: str) -> None:
    if not all(map(find_spec, _PACKAGES[extra])):
        raise UsageError(f'{feature} needs the {extra} extra. In the gazecast checkout, run: pip install ".[{extra}]"')
