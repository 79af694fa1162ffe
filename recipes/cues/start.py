"""python -m recipes.cues.start DATA: how fast viewers of a 360 video turn away from where it starts.

Prints the fitted weights, and the information gain on each set of logs when it is left out of the fit.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import minimize

from gazecast.geometry import Array
from gazecast.models.default.cues.start import StartCue

FITTED_S = 12  # the seconds that are fitted; those after them show where a set's content draws viewers
_SCORED_S = (2, 5, 10)
_STEP_S = 0.25
_SECTORS = 36


@dataclass(frozen=True)
class Headings:
    """The longitudes of one set of logs, from the middle of the picture."""

    time_s: Array
    longitude_rad: Array
    settled: Array  # at each of those longitudes, the density of the later ones, with a mean of 1

    @classmethod
    def of(cls, traces: Iterator[tuple[Array, Array]]) -> "Headings":
        """From each viewing's times in seconds and longitudes in degrees."""
        moments = []
        for times, degrees in traces:
            kept = np.unique(np.floor(times / _STEP_S), return_index=True)[1]
            moments.append([times[kept], np.radians(degrees[kept])])
        times, longitudes = np.concatenate(moments, axis=1)
        early = times < FITTED_S
        sectors = (longitudes / (2 * np.pi) % 1 * _SECTORS).astype(int) % _SECTORS
        later = gaussian_filter1d(np.bincount(sectors[~early], minlength=_SECTORS) + 1.0, 1, mode="wrap")
        return cls(times[early], longitudes[early], later[sectors[early]] / later.mean())

    def gain(self, cue: StartCue, until_s: float) -> float:
        """Bits per sample over a uniform longitude."""
        return float(np.log2(cue.density(self.longitude_rad, self.time_s))[self.time_s < until_s].mean())

    def gain_beside_content(self, cue: StartCue) -> float:
        """The same, if those who have turned away go where the set's later viewers look.

        Film makers put their subject in front. The other cues see that, so the start must not be credited with it.
        """
        turned = 1 - cue.share_facing(self.time_s)
        return float(np.log2(cue.density(self.longitude_rad, self.time_s) + turned * (self.settled - 1)).mean())


def read_logs(logs: Path) -> dict[str, Headings]:
    """The sets whose viewers were made to start facing forward."""
    return {
        "avtrack360": Headings.of(_avtrack(logs / "avtrack360")),
        "ceap": Headings.of(_ceap(logs / "ceap")),
        "nasrabadi": Headings.of(_nasrabadi(logs / "nasrabadi")),
    }


def fit_start(sets: Sequence[Headings]) -> StartCue:
    """Each set counts the same."""

    def cue_of(logs: Array) -> StartCue:
        return replace(StartCue(), turning_deg_s=float(np.exp(logs[0])), fade_s=float(np.exp(logs[1])))

    def loss(logs: Array) -> float:
        return -float(np.mean([each.gain_beside_content(cue_of(logs)) for each in sets]))

    return cue_of(minimize(loss, np.log([10, 4]), bounds=np.log([(1, 90), (0.5, 30)])).x)


def _avtrack(folder: Path) -> Iterator[tuple[Array, Array]]:
    for path in sorted(folder.glob("*.json")):
        for viewing in json.loads(path.read_bytes())["data"]:
            times, yaws = np.array([(each["sec"], each["yaw"]) for each in viewing["pitch_yaw_roll_data_hmd"]]).T
            yield times, yaws


def _ceap(folder: Path) -> Iterator[tuple[Array, Array]]:
    videos = json.loads((folder / "VideoInfo.json").read_bytes())["VideoInfo"]
    rates = {video["VideoID"]: video["FrameRate"] for video in videos}
    for path in sorted(folder.glob("P*.json")):
        for viewing in json.loads(path.read_bytes())["Behavior_FixationData"][0]["Video_Behavior_FixationData"]:
            frames = [
                (frame, fixation["Yaw"])
                for fixation in viewing["Fixation"]
                for frame in range(fixation["StartFrame"], fixation["EndFrame"] + 1)
            ]
            numbers, yaws = np.reshape(frames, (-1, 2)).T
            yield numbers / rates[viewing["VideoID"]], yaws


def _nasrabadi(folder: Path) -> Iterator[tuple[Array, Array]]:
    for path in sorted(folder.glob("*.csv")):
        times, right, forward = np.loadtxt(path, delimiter=",", usecols=(0, 5, 7)).T
        yield times, np.degrees(np.arctan2(right, forward))


def _omniattention(folder: Path) -> Iterator[tuple[Array, Array]]:
    for path in sorted(folder.glob("*/*/*.csv")):
        times, across = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(1, 2)).T
        yield times, 360 * across - 180


def main(data: Path) -> None:
    sets = read_logs(data / "logs")
    print(shipped := fit_start(list(sets.values())))
    tests = {name: (own, fit_start([each for each in sets.values() if each is not own])) for name, own in sets.items()}
    tests["omniattention (starts anywhere)"] = Headings.of(_omniattention(data / "logs" / "omniattention")), shipped
    for name, (own, cue) in tests.items():
        print(name, *(f"| {own.gain(cue, until_s):.2f} bits in the first {until_s} s" for until_s in _SCORED_S))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
