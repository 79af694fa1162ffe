"""The TOML file that `gazecast train` takes, as docs/training.md describes it."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from gazecast.errors import InputError, one_of
from gazecast.files import StrPath
from gazecast.models.default.weights import FILE as CUE_WEIGHTS
from gazecast.networks.omniavs.architecture import Architecture, Settings
from gazecast.training.engine import Schedule

RECIPES = {path.stem: path for path in sorted((Path(__file__).parent / "recipes").glob("*.toml"))}
STAGED = "@scenes"
AUTO_SPLIT = "auto"
_INHERITED = ("model", "start", "network", "training")  # through `extends`


class TrainingConfig(Schedule):
    """The [training] table."""

    steps: Annotated[int, Field(ge=1, le=10**7)] = 1000  # in an epoch, after each of which the run is saved
    passes: Annotated[float, Field(ge=0, le=1e6)] = 0  # over the data, at most; 0 for no limit
    loss: Literal["paper", "likelihood"] = "paper"
    learn: Literal["all", "sound"] = "all"
    blur: Annotated[float, Field(ge=0.1, le=10)] = 1.0  # times the usual Gaussian around each fixation
    views: Annotated[int, Field(ge=1, le=360)] = 1  # turned and mirrored copies of each clip, counting the clip itself
    cache_gb: Annotated[float, Field(ge=0)] = 20


class DataConfig(Settings):
    """An entry of `data`: a data set to learn from."""

    path: str
    split: str = "train"
    weight: Annotated[float, Field(gt=0, le=1e6)] = 1.0  # how often batches come from it
    condition: str = ""
    dub: str = ""  # a pattern of sound files to hear over it, so that unrelated sound is learned to mean nothing
    hold_out: Annotated[int, Field(ge=0)] = 0  # every such clip is left out of training


class TestConfig(Settings):
    """An entry of `test`: a data set to score the trained model on."""

    path: str
    split: str = "test"
    condition: str = ""
    convention: Literal["gazecast", "mit", "omniavs"] = "gazecast"


class ScenesConfig(Settings):
    """The [scenes] table: patterns of files. The test split has its own people and rooms."""

    talkers: str
    panoramas: str
    test_talkers: str
    test_panoramas: str
    rooms: Annotated[int, Field(ge=1, le=10_000)] = 24
    test_rooms: Annotated[int, Field(ge=1, le=10_000)] = 12


class RunConfig(Settings):
    """One training run."""

    name: Annotated[str, Field(pattern=r"^\w[\w.=-]{0,80}$")] = "model"
    model: Literal["omniavs", "default"] = "omniavs"
    start: str = ""  # an earlier run's name, a shipped model's name, or a model file
    network: Architecture = Architecture()
    training: TrainingConfig = TrainingConfig()
    data: Annotated[tuple[DataConfig, ...], Field(min_length=1)]
    test: tuple[TestConfig, ...] = ()
    scenes: ScenesConfig | None = None

    @property
    def fits_cues_only(self) -> bool:
        return self.model == "default" and not self.start

    @property
    def model_file(self) -> str:
        """The name of what the run writes in its folder."""
        if self.model == "omniavs":
            return "model.safetensors"
        return CUE_WEIGHTS if self.fits_cues_only else "model.onnx"


def find_config(config: StrPath) -> Path:
    """The file itself, or that of the recipe so named."""
    path = Path(config)
    return path if path.is_file() else RECIPES.get(str(config).lower(), path)


def read_config(path: Path) -> list[RunConfig]:
    """Each of its [[runs]] is the file's top level with some values changed."""
    top = _read_extended(path)
    changes = top.pop("runs", [{}])
    if not (changes and isinstance(changes, list) and all(isinstance(each, dict) for each in changes)):
        raise InputError(f"{path}: each run must be a table under [[runs]].")
    try:
        runs = [RunConfig.model_validate(_merged(top, each)) for each in changes]
    except ValidationError as error:
        first = error.errors()[0]
        fault = "no such setting" if first["type"] == "extra_forbidden" else first["msg"].removeprefix("Value error, ")
        raise InputError(f"{path}: {'.'.join(map(str, first['loc']))}: {fault}.") from error
    if len({run.name.casefold() for run in runs}) < len(runs):
        raise InputError(f"{path}: each run needs a name of its own.")
    for run in runs:
        if (run.training.loss == "paper") != (run.network.output == "sigmoid"):
            raise InputError(f'{path}: the loss "paper" goes with the output "sigmoid", and "likelihood" with "exp".')
    return runs


def _read_extended(path: Path) -> dict[str, Any]:
    top = _read(path)
    extended = top.pop("extends", None)
    if not extended:
        return top
    preset = _read_extended(RECIPES[one_of(extended, RECIPES, "recipe")])
    return _merged({key: preset[key] for key in _INHERITED if key in preset}, top)


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path} cannot be read. Pass a TOML file, or one of: {', '.join(RECIPES)}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not TOML in UTF-8 ({error}).") from error


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    tables = {
        key for key in base.keys() & changes.keys() if isinstance(base[key], dict) and isinstance(changes[key], dict)
    }
    return base | changes | {key: base[key] | changes[key] for key in tables}
