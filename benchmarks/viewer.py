"""How soon a long video's page shows its first frame in Chromium, and whether it keeps up while playing.

    python benchmarks/viewer.py ../shared/data [--minutes 60] [--embed]

One 720p conversation is analysed, and then repeated with its maps and gaze, each time with new people.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

import av
import pandas as pd
from playwright.sync_api import sync_playwright

import gazecast
from gazecast.datasets.ground_truth import Fixations
from gazecast.reports.viewer.analysis import Analysis, analyse_for_page
from gazecast.reports.viewer.layers import MapLayer
from gazecast.reports.viewer.page import Contents, Pane, write_page

PLAYED_S = 6
FLAGS = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
COUNT_FRAMES = """seconds => new Promise((done) => {
    const first = Number(document.body.dataset.frame), drawn = new Set(), end = media.currentTime + seconds;
    new MutationObserver(() => {
        drawn.add(document.body.dataset.frame);
        if (media.currentTime > end) done([drawn.size, document.body.dataset.frame - first + 1]);
    }).observe(document.body, {attributeFilter: ["data-frame"]});
    media.play();
})"""


def repeat_video(source, target, shifts_s):
    with av.open(source) as original, av.open(target, "w") as output:
        stream = output.add_stream_from_template(original.streams.video[0], opaque=True)
        packets = [(bytes(p), p.pts, p.dts, p.is_keyframe) for p in original.demux(video=0) if p.size]
        tick = original.streams.video[0].time_base
        for shift_s in shifts_s:
            for content, pts, dts, is_keyframe in packets:
                packet, shift = av.Packet(content), round(shift_s / tick)
                packet.stream, packet.time_base, packet.is_keyframe = stream, tick, is_keyframe
                packet.pts, packet.dts = pts + shift, dts + shift
                output.mux(packet)


def long_page(data, folder, minutes, embed):
    stimulus = gazecast.open_dataset(data / "conversations")["012.mp4"]
    result, seen = gazecast.predict(stimulus.path), stimulus.fixations
    short = analyse_for_page(stimulus.open(), gazecast.DefaultModel(), None, lambda share: None)
    shifts_s = [number * result.end_s for number in range(round(60 * minutes / result.end_s))]
    repeat_video(stimulus.path, video := folder / "long.mp4", shifts_s)
    fixations = Fixations.joined(
        [Fixations(seen.points, seen.start_s + shift_s, seen.duration_s, seen.observers) for shift_s in shifts_s]
    )
    layer, estimates = MapLayer(result.surface, fixations), list(result.estimates())
    tables, portraits, count = [], {}, short.faces["person"].max()
    for number, shift_s in enumerate(shifts_s):
        layer.extend(each._replace(time=each.time + shift_s, cut=each.cut or not each.time) for each in estimates)
        tables.append(
            short.faces.assign(time_s=short.faces["time_s"] + shift_s, person=short.faces["person"] + number * count)
        )
        portraits |= {person + number * count: jpeg for person, jpeg in short.portraits.items()}
    analysis = Analysis(layer, layer, pd.concat(tables), portraits)
    contents = Contents(gazecast.open_clip(video), [Pane("default", layer, layer)], analysis, None, fixations)
    write_page(folder / "long.html", contents, video, linked=not embed)
    return folder / "long.html"


def measure(path):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS).new_page()
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy_s():
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(each["value"] for each in metrics if each["name"] == "TaskDuration")

        started = time.perf_counter()
        page.goto(path.as_uri(), wait_until="commit")
        page.wait_for_selector("body[data-frame]", timeout=0)
        opened_s = time.perf_counter() - started
        print(f"{path.stat().st_size / 1e6:.0f} MB; first frame after {opened_s:.2f} s, {busy_s():.2f} s of page CPU")
        page.wait_for_load_state(timeout=0)
        print(f"read to its end after {time.perf_counter() - started:.2f} s, {busy_s():.2f} s of page CPU")
        page.click("#seek")
        page.wait_for_selector("body:not([data-frame='0'])")
        before_s = busy_s()
        drawn, passed = page.evaluate(COUNT_FRAMES, PLAYED_S)
        print(f"drew {drawn} of {passed} frames, with {1000 * (busy_s() - before_s) / drawn:.1f} ms of page CPU each")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--embed", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(long_page(arguments.data, Path(scratch), arguments.minutes, arguments.embed))
