"""The viewer in a real browser, and `plot`."""

import base64
import shutil

import cv2
import made
import matplotlib
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import gazecast

NAME = """a <b onload=x> "50%" & 'é漢' #1.mp4"""


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("no Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def visit(browser):
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or faults.append(request.url))

    def go(path):
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-time]")
        return page

    yield go
    assert not faults


def pane(page, number=0):
    address = page.locator("figure canvas").nth(number).evaluate("canvas => canvas.toDataURL()")
    return cv2.imdecode(np.frombuffer(base64.b64decode(address.partition(",")[2]), "u1"), cv2.IMREAD_COLOR_RGB)


def test_a_360_page_shows_its_layers_and_turns(tmp_path, command, visit):
    room = made.panorama(480, seats=[90]) // 2 + 64
    source = made.write(tmp_path / NAME, [room] * 25, sound=made.plane_wave(made.voice(), 90))
    assert command("view", source, "--out", tmp_path / "my page.html", "--models", "default,prior")[0] == 0
    page = visit(tmp_path / "my page.html")
    assert page.inner_text("h1") == NAME and page.locator("figcaption").all_inner_texts() == ["default", "prior"]
    page.fill("#seek", "0.5")
    page.wait_for_selector("body[data-time='0.5']")
    for control in ("#direction", "#faces", "#opacity"):
        before = pane(page)
        page.fill(control, "0") if control == "#opacity" else page.uncheck(control)
        change = cv2.absdiff(before, pane(page)).sum(axis=(0, 2))
        assert np.average(np.linspace(0, 1, len(change)), weights=change**2) == pytest.approx(0.25, abs=0.06)
    assert made.correlation(cv2.resize(pane(page), (960, 480)), room) > 0.95
    box = page.locator("figure canvas").first.bounding_box()
    page.mouse.move(box["x"] + 20, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 20 + box["width"] * np.pi / 4, box["y"] + 100, steps=2)
    page.mouse.up()
    expected = made.through(room, "v360", "e:flat:yaw=-90:h_fov=100:v_fov=67.7:w=400:h=225")
    assert made.correlation(cv2.resize(pane(page, 1), (400, 225)), expected) > 0.9
    page.click("#play")
    expect(page.locator("#clock")).not_to_have_text("0.50 s")


def test_a_still_shows_real_gaze(tmp_path, visit):
    still = made.write_still(tmp_path / "media/a.png", np.full((360, 640, 3), 90, "u1"))
    (tmp_path / "index.csv").write_text("media,width,height,end_s\na.png,640,360,0\n")
    (tmp_path / "fixations.csv").write_text("media,observer,x,y\na.png,1,160,270\n")
    gazecast.view(still, tmp_path / "a.html", gaze=tmp_path)
    page = visit(tmp_path / "a.html")
    page.fill("#opacity", "0")
    assert np.argwhere(pane(page)[..., 0] > 200).mean(axis=0) == pytest.approx([270, 160], abs=2)


def test_plot_draws_the_frame_of_that_time(tmp_path):
    matplotlib.use("agg")
    frames = [np.full((72, 128, 3), 20 * number, "u1") for number in range(10)]
    source, result = made.write(tmp_path / "a.mp4", frames), made.result([(0.75, 0.5)] * 10)
    drawn = gazecast.plot(result, 0.21, source=source).images[0].get_array()
    assert drawn[10, 10].tolist() == pytest.approx([100] * 3, abs=3) and drawn[270, 720, 0] > 1.5 * drawn[270, 720, 2]
    assert gazecast.plot(gazecast.predict(source, "sr"), 0.37).images[0].get_array().mean() > 130
