"""The TOML file that `gazecast train` takes, as docs/training.md describes it."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from gazecast.errors import InputError, one_of
from gazecast.files import StrPath
from gazecast.networks.omniavs.architecture import Architecture, Settings
from gazecast.training.engine import Schedule

RECIPES = {path.stem: path for path in sorted((Path(__file__).parent / "recipes").glob("*.toml"))}
STAGED = "@scenes"


class Training(Schedule):
    steps: Annotated[int, Field(ge=1, le=10**7)] = 1000  # in an epoch, after each of which the run is saved
    loss: Literal["paper", "likelihood"] = "paper"
    learn: Literal["all", "sound"] = "all"
    blur: Annotated[float, Field(ge=0.1, le=10)] = 1.0  # times the usual Gaussian around each fixation
    views: Annotated[int, Field(ge=1, le=360)] = 1  # turned and mirrored copies of each clip, counting the clip itself
    cache_gb: Annotated[float, Field(ge=0)] = 20


class Data(Settings):
    path: str
    split: str = "train"
    weight: Annotated[float, Field(gt=0, le=1e6)] = 1.0  # how often batches come from it
    condition: str = ""
    dub: str = ""  # a pattern of sound files to hear over it, so that unrelated sound is learned to mean nothing
    hold_out: Annotated[int, Field(ge=0)] = 0  # every such clip is kept for the held-out curve


class Test(Settings):
    path: str
    split: str = "test"
    condition: str = ""
    convention: Literal["gazecast", "mit", "omniavs"] = "gazecast"


class Scenes(Settings):
    """Patterns of files. The test split has its own people and rooms."""

    talkers: str
    panoramas: str
    test_talkers: str
    test_panoramas: str
    rooms: Annotated[int, Field(ge=1, le=10_000)] = 24
    test_rooms: Annotated[int, Field(ge=1, le=10_000)] = 12


class Run(Settings):
    name: Annotated[str, Field(pattern=r"^\w[\w.=-]{0,80}$")] = "model"
    model: Literal["omniavs", "default"] = "omniavs"
    start: str = ""  # an earlier run's name, or a checkpoint
    network: Architecture = Architecture()
    training: Training = Training()
    data: Annotated[tuple[Data, ...], Field(min_length=1)]
    test: tuple[Test, ...] = ()
    scenes: Scenes | None = None


def find_config(config: StrPath) -> Path:
    return RECIPES[str(config)] if str(config) in RECIPES and not Path(config).is_file() else Path(config)


def read_config(path: Path) -> list[Run]:
    """Each of its [[runs]] is the file's top level with some values changed."""
    top = _read(path)
    if extended := top.pop("extends", None):
        preset = _read(RECIPES[one_of(extended, RECIPES, "recipe")])
        top = _merged({key: preset[key] for key in ("network", "training") if key in preset}, top)
    changes = top.pop("runs", [{}])
    if not (changes and isinstance(changes, list) and all(isinstance(each, dict) for each in changes)):
        raise InputError(f"{path}: each run must be a table under [[runs]].")
    try:
        runs = [Run.model_validate(_merged(top, each)) for each in changes]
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
