"""Small data sets with simulated observers."""

import shutil

import made
import numpy as np
import pandas as pd

TARGETS = np.array([[0.25, 0.5], [0.75, 0.45]])


def simulate(folder, pulls, *, spherical=True, clips=4, people=10, seconds=4, seed=0, same_people=False, media=False):
    """Observers look at one of two people. `pulls` gives, by condition, the chance that it is the one who sounds."""
    random, (width, height) = np.random.default_rng(seed), (720, 360) if spherical else (640, 360)
    names, rows = [f"clip{number}.mp4" for number in range(clips)], []
    for name in names:
        for condition, pull in pulls.items():
            for person in range(people):
                observer = f"p{person}" if same_people else f"{condition}{person}"
                for start in range(0, 1000 * seconds, 500):
                    x, y = (TARGETS[int(random.random() > pull)] + random.normal(0, 0.015, 2)) * [width, height]
                    rows.append((name, observer, condition, start, 480, round(x, 1), round(y, 1)))
    (folder / "media").mkdir(parents=True)
    columns = ["media", "observer", "condition", "start_ms", "duration_ms", "x", "y"]
    pd.DataFrame(rows, columns=columns).to_csv(folder / "fixations.csv", index=False)
    index = {"media": names, "split": (["train", "val"] * clips)[:clips], "width": width, "height": height}
    index |= {"start_s": 0, "end_s": seconds, "projection": "360" if spherical else "flat"}
    pd.DataFrame(index | {"type": [1 + 2 * number // clips for number in range(clips)]}).to_csv(
        folder / "index.csv", index=False
    )
    for number, name in enumerate(names if media else ()):
        if spherical:
            picture, sound = made.panorama(360, number, seats=(90, -90)), made.plane_wave(made.voice(seconds), 90)
        else:
            picture, sound = made.texture(height, width, number) // 3 + 85, made.voice(seconds)
            for x, y in TARGETS:
                picture = made.with_portrait(picture, x, y + 0.05, 140)
        made.write(folder / "media" / name, [picture] * 5 * seconds, fps=5, sound=sound)
    return folder


def record(folder, videos, people=10):
    """A lab's folder: its one-second videos of 640×360, and an EyeLink recording of each observer."""
    random = np.random.default_rng(0)
    shutil.copytree(videos, folder / "videos")
    (folder / "exports").mkdir()
    for person in range(1, people + 1):
        condition, pull = (("mute", 0.2), ("sound", 0.95))[person % 2]
        lines = ["** CONVERTED FROM p.edf", "MSG\t1000 DISPLAY_COORDS 0 0 639 359"]
        for trial, video in enumerate(sorted(videos.iterdir()), 1):
            start = 10_000 * trial
            lines += [f"MSG\t{start - 9} TRIALID {trial}", f"START\t{start}\tLEFT\tSAMPLES\tEVENTS"]
            lines += [f"MSG\t{start} !V VFRAME 1 0 0 {video.name}"]
            places = (TARGETS[(random.random(4) > pull).astype(int)] + random.normal(0, 0.025, (4, 2))) * [640, 360]
            samples = places.repeat(62, axis=0) + random.normal(0, 0.2, (248, 2))
            lines += [f"{start + 4 * n}\t{x:.1f}\t{y:.1f}\t900.0\t..." for n, (x, y) in enumerate(samples)]
            lines += [
                f"END\t{start + 1000}\tSAMPLES\tEVENTS",
                f"MSG\t{start + 1005} !V TRIAL_VAR condition {condition}",
            ]
        (folder / f"exports/p{person}.asc").write_text("\n".join(lines) + "\n")
