"""The viewer in a real browser, what goes into its page, and `plot`."""

import base64
import shutil
from dataclasses import replace
from pathlib import Path

import av
import cv2
import made
import matplotlib
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import gazecast
from gazecast.errors import InputError, OutputError, UsageError
from gazecast.evaluation.metrics import nss
from gazecast.geometry import Plane
from gazecast.media.encoding.browser import has_playable_picture
from gazecast.reports.viewer.analysis import Analysis, analyse_for_page
from gazecast.reports.viewer.layers import MapLayer
from gazecast.reports.viewer.page import Contents, Pane, write_page
from gazecast.reports.viewer.playback import write_playback

NAME = """a <b onload=x> "50%" & 'é漢' #1.mp4"""
HOSTILE = "</script><i>x"
AXE = Path(__file__).parents[1] / "node_modules/axe-core/axe.min.js"
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
FPS, FRAMES, PICTURE_START_S, SOUND_S, CUT = 5, 30, 1.0, 8, 15
# Each ear's sound goes to an analyser as well, from the page's own graph or from one made for a page without.
LISTENING = """
const connect = AudioNode.prototype.connect;
AudioNode.prototype.connect = function (target, ...rest) {
  if (target instanceof AudioDestinationNode) {
    const splitter = connect.call(this, this.context.createChannelSplitter(2));
    const analyser = () => new AnalyserNode(this.context, {smoothingTimeConstant: 0});
    window.ears = [0, 1].map((ear) => connect.call(splitter, analyser(), ear));
  }
  return connect.call(this, target, ...rest);
};
window.loudness = () => (window.ears ?? []).map((ear) => {
  const samples = new Float32Array(ear.fftSize);
  ear.getFloatTimeDomainData(samples);
  return Math.hypot(...samples) / Math.sqrt(samples.length);
});
window.pitch = () => {
  const spectrum = new Float32Array(ears[0].frequencyBinCount);
  ears[0].getFloatFrequencyData(spectrum);
  return spectrum.indexOf(Math.max(...spectrum)) * ears[0].context.sampleRate / ears[0].fftSize;
};
"""
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("no Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def visit(browser):
    pages, faults = [], []

    def go(path, script="", **screen):
        page = browser.new_page(offline=True, **screen)
        pages.append(page)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or faults.append(request.url))
        page.add_init_script(LISTENING + script)
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-frame]")
        return page

    yield go
    for page in pages:
        page.close()
    assert not faults


def settle(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def pane(page, number=0):
    settle(page)
    address = page.locator("figure canvas").nth(number).evaluate("canvas => canvas.toDataURL()")
    return cv2.imdecode(np.frombuffer(base64.b64decode(address.partition(",")[2]), "u1"), cv2.IMREAD_COLOR_RGB)


def until(page, condition):
    """Playwright's own waiting evaluates text in the page, which its content security policy forbids."""
    page.evaluate(
        f"""new Promise((done, fail) => {{
            const timer = setInterval(() => ({condition}) && done(clearInterval(timer)), 10);
            setTimeout(() => fail(new Error("It never happened.")), 30000);
        }})"""
    )


def shows(page, frame):
    page.wait_for_selector(f"body[data-frame='{frame}']")


def check_accessible(page):
    """No sideways scrolling, no small target, and, where it is installed, no finding of axe-core."""
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    heights = page.locator("button, label, summary, #seek").evaluate_all("all => all.map((each) => each.offsetHeight)")
    assert min(height for height in heights if height) >= 44
    if AXE.exists():
        if not page.evaluate("Boolean(window.axe)"):
            page.add_script_tag(path=AXE)
        found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        assert not [(each["id"], each["nodes"][0]["html"]) for each in found]


def gaze_folder(folder, index, fixations):
    folder.mkdir(exist_ok=True)
    (folder / "index.csv").write_text(f"media,width,height,end_s\n{index}\n")
    (folder / "fixations.csv").write_text("media,observer,condition,start_ms,duration_ms,x,y\n" + "\n".join(fixations))
    return folder


def x_of(frame):
    return 0.15 + 0.7 * (7 * frame % FRAMES) / FRAMES


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    """Grey says which frame it is, the map's place too, and pitch which second. Sound outlasts the picture at both
    ends. Ten people talk in turn. Observers who hear follow the map but for one second; the others never do."""
    folder = tmp_path_factory.mktemp("staged")
    times = PICTURE_START_S + np.arange(FRAMES) / FPS
    seconds = np.arange(SOUND_S * made.RATE) / made.RATE
    tone = 0.3 * np.sin(2 * np.pi * 500 * (1 + seconds.astype(int)) * seconds)
    frames = [np.full((72, 128, 3), 20 + 7 * frame, "u1") for frame in range(FRAMES)]
    clip = gazecast.open_clip(made.write(folder / "a.mp4", frames, fps=FPS, times=times, sound=tone))
    result = made.result([(x_of(frame), 0.5) for frame in range(FRAMES)], cuts=[CUT], fps=FPS)
    result = replace(result, times=times, map_times=times)
    rows = [f"a.mp4,2,{HOSTILE},1000,6000,120,66"]
    for frame, time in enumerate(times):
        rows.append(f"a.mp4,1,sound,{1000 * time:.0f},200,{128 * x_of(frame)},{66 if 20 <= frame < 25 else 36}")
    fixations = gazecast.open_dataset(gaze_folder(folder, "a.mp4,128,72,7", rows))["a.mp4"].fixations
    person = 1 + np.arange(FRAMES) // 3
    faces = pd.DataFrame({"time_s": times, "person": person, "x0": 50, "y0": 0, "x1": 62, "y1": 12, "speaking": 1.0})
    heard = MapLayer(Plane(), fixations).extend(result.estimates())
    fainter = (each._replace(density=each.density.clip(max=4)) for each in result.estimates())
    panes = [Pane("sharp", heard), Pane("faint", MapLayer(Plane(), fixations).extend(fainter))]
    contents = Contents(clip, panes, Analysis(heard, None, faces, {}), None, fixations, ["Ana", HOSTILE])
    write_playback(folder / "media", clip, lambda share: None, copy=True)
    write_page(folder / "a.html", contents, folder / "media", linked=False)
    return folder / "a.html", result


def test_picture_map_and_sound_stay_in_step_after_seeking(staged, visit):
    page = visit(staged[0])
    page.uncheck("#faces")
    page.uncheck("#gaze")
    slider = page.locator("#seek").bounding_box()
    duration = page.evaluate("media.duration")

    def click_at(time):
        page.mouse.click(slider["x"] + slider["width"] * time / duration, slider["y"] + 20)

    moves = [
        (lambda: click_at(6.1), 25), (lambda: page.keyboard.press(","), 24), (lambda: page.keyboard.press("["), CUT),
        (lambda: page.click("#previous-frame"), CUT - 1), (lambda: page.keyboard.press("ArrowLeft"), CUT - 6),
        (lambda: page.click("#next-cut"), CUT), (lambda: click_at(7.8), FRAMES - 1), (lambda: click_at(2.3), 6),
    ]  # fmt: skip
    for move, frame in moves:
        move()
        shows(page, frame)
        image = pane(page).astype(int)
        assert image[2, 2] == pytest.approx([20 + 7 * frame] * 3, abs=3)
        assert np.nonzero(np.ptp(image, axis=2) > 20)[1].mean() / image.shape[1] == pytest.approx(x_of(frame), abs=0.01)
    playhead = page.locator("#playhead").bounding_box()
    assert playhead["x"] + 1 == pytest.approx(slider["x"] + slider["width"] * 2.3 / duration, abs=1.5)

    page.evaluate("const sound = new AudioContext(); sound.createMediaElementSource(media).connect(sound.destination)")
    for second in (4, 2):
        click_at(second + 0.05)
        page.keyboard.press("Space")
        until(page, f"Math.abs(pitch() - {500 * (second + 1)}) < 30 && (window.heardAt ??= media.currentTime)")
        page.keyboard.press("Space")
        assert second < page.evaluate("const at = heardAt; heardAt = null; at") < second + 1.2


def test_the_clock_runs_where_there_is_sound_but_no_new_frame(staged, visit):
    page = visit(staged[0])
    page.select_option("#speed", "0.5")
    for start in (0, 7):
        page.evaluate(f"media.currentTime = {start}")
        page.click("#play")
        until(page, f"/^0:0{start}\\.[2-9]/.test(clock.textContent) && play.textContent === 'Pause'")
        page.click("#play")
    assert page.evaluate("media.playbackRate") == 0.5 and " / 0:08.0" in page.inner_text("#clock")


def test_a_comparison_can_be_read(staged, visit):
    path, result = staged
    page = visit(path)
    page.select_option("#condition", label="sound")
    assert page.locator("#condition option").all_inner_texts() == ["All", HOSTILE, "sound"]
    expected = nss(result[0], np.array([[x_of(0), 0.5]]), surface=Plane())
    expect(page.locator(".score").first).to_contain_text(f"{expected:.2f} now")
    page.get_by_role("button", name="sharp").click()
    until(page, "document.body.dataset.frame >= 20 && document.body.dataset.frame < 25")

    page.focus("#seek")
    page.keyboard.press("Home")
    shows(page, 0)
    page.uncheck("#gaze")
    page.fill("#opacity", "1")
    key = page.evaluate(
        """() => { const context = scale.getContext("2d");
        return [...context.getImageData(16, 8, 260, 1).data]; }"""
    )
    key, top = np.reshape(key, (-1, 4))[:, :3], page.get_attribute("#scale", "aria-label").split()[-5]
    for number, times_chance in enumerate([result[0].max(), 4]):
        image = pane(page, number)
        colour = image[image.shape[0] // 2, round(x_of(0) * image.shape[1])]
        doublings = np.abs(key - colour).sum(axis=1).argmin() / len(key) * np.log2(int(top))
        assert doublings == pytest.approx(np.log2(times_chance), abs=0.3)

    with page.expect_download() as saving:
        page.keyboard.press("s")
    assert saving.value.suggested_filename == "a 1.00 s.png"
    assert cv2.imread(str(saving.value.path())).shape[1] > 4 * image.shape[1]
    check_accessible(page)


def test_everyone_has_a_row_and_a_phone_shows_it_all(staged, visit):
    page = visit(staged[0], **PHONE)
    upper, lower = (each.bounding_box() for each in page.locator("figure canvas").all())
    assert lower["y"] > upper["y"] + upper["height"] and upper["width"] > 350
    image = pane(page).astype(int)  # the face touches the top edge, so its name stands below it
    label = (image[..., 1] - image[..., 0] > 100)[round(image.shape[0] * 12 / 72) + 3 :]
    assert label.any(axis=1).sum() >= 14
    page.tap("#everyone")
    names = [text.split("\n")[0] for text in page.locator("#people-lanes button").all_inner_texts()]
    assert names == ["Ana", HOSTILE, *(f"Person {number}" for number in range(3, 11))]
    page.get_by_role("button", name="Person 8").tap()
    shows(page, 21)
    page.locator("#people-lanes .track").first.tap()
    until(page, "Math.abs(media.currentTime - 4) < 0.1")
    check_accessible(page)


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    folder = tmp_path_factory.mktemp("room")
    picture = made.panorama(240, seats=[90]) // 2 + 64
    noise = np.random.default_rng(0).normal(0, 0.1, made.RATE)
    source = made.write(folder / NAME, [picture] * 5, fps=5, sound=made.plane_wave(noise, 90))
    gazecast.view(source, folder / "my page.html", start="anywhere")
    return folder / "my page.html", picture


def faces_towards(image, picture, yaw, pitch=0):
    view = made.through(picture, "v360", f"e:flat:yaw={yaw}:pitch={pitch}:h_fov=100:v_fov=61.6:w=320:h=160")
    return made.correlation(cv2.resize(image, (320, 160), interpolation=cv2.INTER_AREA), view) > 0.97


def test_a_360_page_shows_its_layers_and_turns_picture_and_sound(room, visit):
    path, picture = room
    page = visit(path, viewport={"width": 1280, "height": 500})
    assert page.inner_text("h1") == NAME and page.locator("#people-lanes img").count() == 1
    page.evaluate("media.currentTime = 0.7")
    shows(page, 3)
    for control in ("#direction", "#faces", "#muted", "#opacity"):
        before = pane(page)
        page.fill(control, "0") if control == "#opacity" else page.click(control)
        change = cv2.absdiff(before, pane(page)).sum(axis=(0, 2))
        assert change.argmax() / len(change) == pytest.approx(0.25, abs=0.07)
    assert page.inner_text("figcaption") == "default, without sound"
    assert made.correlation(cv2.resize(pane(page), (480, 240)), picture) > 0.95

    canvas = page.locator("figure canvas")
    box = canvas.bounding_box()
    canvas.click(position={"x": box["width"] - 1, "y": box["height"] / 12})  # over the seam and the pole
    assert faces_towards(pane(page), picture, 179.4, 75)
    page.uncheck("#look")
    canvas.click(position={"x": box["width"] / 2, "y": box["height"] / 2})
    page.evaluate("media.loop = true")
    page.keyboard.press("Space")
    until(page, "loudness()[0] > 0.05 && loudness()[0] > 8 * loudness()[1]")
    page.focus("#look")
    for _ in range(22):
        page.keyboard.press("ArrowRight")
    until(page, "loudness()[1] > 0.05 && loudness()[1] > 8 * loudness()[0]")
    page.keyboard.press("k")
    assert faces_towards(pane(page), picture, 176)
    check_accessible(page)


def test_the_first_swipe_turns_the_view(room, visit):
    path, picture = room
    page = visit(path, **PHONE)
    page.fill("#opacity", "0")
    page.uncheck("#direction")
    page.uncheck("#faces")
    box, touch = page.locator("figure canvas").bounding_box(), page.context.new_cdp_session(page)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for kind, moved in [("touchStart", 0), ("touchMove", 0.1), ("touchMove", 0.25), ("touchMove", 0.4)]:
        point = {"x": x + moved * box["width"], "y": y - moved * box["width"] / 2}
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert faces_towards(pane(page), picture, -40, -20)


def test_a_still_shows_real_gaze_though_it_is_resized_while_loading(tmp_path, visit):
    still = made.write_still(tmp_path / "media/a.png", np.full((360, 640, 3), 90, "u1"))
    gazecast.view(still, tmp_path / "a.html", gaze=gaze_folder(tmp_path, "a.png,640,360,0", ["a.png,1,,,,160,270"]))
    resizing = """
    const source = Object.getOwnPropertyDescriptor(HTMLImageElement.prototype, "src");
    Object.defineProperty(HTMLImageElement.prototype, "src", {get: source.get, async set(value) {
        for (const width of ["0", "200px", ""]) {
            document.body.style.width = width;
            dispatchEvent(new Event("resize"));
            await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
        }
        source.set.call(this, value);
    }});"""
    page = visit(tmp_path / "a.html", resizing, **PHONE)
    page.fill("#opacity", "0")
    image = pane(page)
    assert image.shape[1] == 366 and image[5, 5].tolist() == [90] * 3
    assert np.argwhere(image[..., 0] > 200).mean(axis=0) / image.shape[:2] == pytest.approx([0.75, 0.25], abs=0.01)
    check_accessible(page)


def small_video(path, count=5, shape=(72, 128), seed=0, **how):
    path.parent.mkdir(exist_ok=True)
    return made.write(path, [np.roll(made.texture(*shape, seed), frame, 1) for frame in range(count)], **how)


def packets(path):
    with av.open(f"file:{path}") as container:
        return [bytes(packet) for packet in container.demux(video=0) if packet.size]


def test_a_linked_video_plays_from_beside_the_page(tmp_path, command, visit):
    source = small_video(tmp_path / NAME)
    arguments = ["--out", tmp_path / "a.html", "--link", "--models", "prior", "--models", "sr"]
    assert command("view", source, *arguments)[0] == 0
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == [NAME, "a.html"]
    page = visit(tmp_path / "a.html")
    assert page.locator("figcaption").all_inner_texts() == ["prior", "sr"]
    page.click("#next-frame")
    shows(page, 1)
    page.click("#save")
    expect(page.locator("#message")).to_contain_text(NAME)
    with page.expect_file_chooser() as choosing:
        page.click("#choose")
    choosing.value.set_files(source)
    expect(page.locator("#choose")).to_be_hidden()
    until(page, "!media.seeking && media.readyState > 1")
    with page.expect_download() as saving:
        page.click("#save")
    assert saving.value.suggested_filename.endswith("0.04 s.png")


def test_a_video_elsewhere_is_copied_beside_the_page_without_encoding_or_tags(tmp_path):
    def tag(video):
        video.container.metadata["location"] = video.metadata["title"] = "+48.8577+002.2950/"

    source = small_video(tmp_path / "private-folder/a.mkv", 12, configure=tag, sound=made.voice(0.5))
    assert b"48.8577" in source.read_bytes()
    page, video = tmp_path / "a.html", tmp_path / "a.video.mp4"
    gazecast.view(source, page, link=True)
    assert packets(video) == packets(source)
    start_s = gazecast.open_clip(source).start_s
    expected = [time - start_s for time, _ in made.decoded(source)]
    assert [time for time, _ in made.decoded(video)] == pytest.approx([0, *expected[1:]], abs=0.002)
    assert b"48.8577" not in video.read_bytes() and b"private-folder" not in page.read_bytes()
    video.write_bytes(b"the user's own")
    with pytest.raises(OutputError, match=r"a\.video\.mp4"):
        gazecast.view(source, page, link=True)


@pytest.mark.parametrize("how", [{"pix_fmt": "yuv444p"}, {"codec": "mpeg4"}])
def test_what_browsers_cannot_play_is_encoded(tmp_path, how):
    source = small_video(tmp_path / "a.mp4", **how)
    gazecast.view(source, tmp_path / "a.html", link=True)
    assert has_playable_picture(gazecast.open_clip(tmp_path / "a.video.mp4"))
    ours, theirs = (cv2.cvtColor(made.decoded(path)[3][1], cv2.COLOR_RGB2GRAY) for path in tmp_path.glob("*.mp4"))
    assert made.correlation(ours, theirs) > 0.95


@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv444p"])
def test_a_picture_that_starts_late_is_shown_from_the_start(tmp_path, pix_fmt):
    times = 1 + np.arange(5) / 25
    source = small_video(tmp_path / "a.mp4", times=times, sound=made.voice(1.2), pix_fmt=pix_fmt)
    gazecast.view(source, tmp_path / "a.html", link=True)
    assert [time for time, _ in made.decoded(tmp_path / "a.video.mp4")] == pytest.approx([0, *times[1:]], abs=0.002)


def test_a_long_video_is_linked_and_only_embedded_up_to_an_hour(tmp_path):
    source = small_video(tmp_path / "a.mp4", 3, times=[0, 2000, 4000])
    with pytest.raises(InputError, match="--link"):
        gazecast.view(source, tmp_path / "a.html", link=False)
    source = small_video(tmp_path / "a.mp4", 3, times=[0, 310, 620], options={"bf": "0"})
    gazecast.view(source, tmp_path / "a.html")
    assert 'data-name="a.mp4"' in (tmp_path / "a.html").read_text()


def test_the_map_without_sound_is_that_of_a_muted_clip(tmp_path):
    voice = made.voice(1.6)
    frames = made.side_by_side(made.mouthing(voice, height=144), made.mouthing(made.voice(1.6, seed=1), height=144))
    source = made.write(tmp_path / "a.mp4", frames, sound=[voice, 0.2 * voice])
    clip = gazecast.open_clip(source)
    analysis = analyse_for_page(clip, gazecast.DefaultModel(), None, lambda share: None)
    muted = MapLayer(clip.surface).extend(gazecast.predict(source, audio="mute").estimates())
    for index in range(len(muted.times)):
        assert np.abs(analysis.muted.levels(index).astype(int) - muted.levels(index)).max() <= 1
    assert np.abs(analysis.heard.levels(5).astype(int) - muted.levels(5)).max() > 3


def test_two_results_of_one_model_are_told_apart(tmp_path):
    source, page = small_video(tmp_path / "a.mp4", sound=made.voice(0.2)), tmp_path / "a.html"
    heard, muted = gazecast.predict(source), gazecast.predict(source, audio="mute")
    heard.save(tmp_path / "old.h5")
    heard.save(tmp_path / "new.h5")
    for maps, remarks in [
        ([tmp_path / "old.h5", tmp_path / "new.h5"], ["old.h5", "new.h5"]),
        ([heard, muted], ["with sound", "without sound"]),
    ]:
        gazecast.view(source, page, maps=maps)
        assert all(f"<b>default ({remark})</b>" in page.read_text() for remark in remarks)
        assert 'id="muted"' in page.read_text()
    with pytest.raises(UsageError, match="not 3"):
        gazecast.view(source, page, maps=heard, models="sr,prior")


@pytest.mark.parametrize(
    ("other", "has_media", "cause"),
    [
        ({"shape": (96, 96)}, False, "128×72, and this one 96×96"),
        ({"count": 5}, False, "gaze runs to 1.0 s"),
        ({"count": 50}, True, "ends at 1.0 s"),
        ({"seed": 1}, True, "pictures differ"),
        ({}, True, None),
    ],
)
def test_gaze_is_drawn_only_on_the_video_that_was_watched(tmp_path, other, has_media, cause):
    study = gaze_folder(tmp_path / "study", "a.mp4,128,72,1", ["a.mp4,1,,0,900,60,30"])
    seen = small_video(study / "media/a.mp4", 25) if has_media else None
    if not cause:
        larger = made.write(tmp_path / "a.mp4", [cv2.resize(frame, (256, 144)) for _, frame in made.decoded(seen)])
        gazecast.view(larger, tmp_path / "a.html", gaze=study)
        assert 'id="gaze"' in (tmp_path / "a.html").read_text()
        return
    with pytest.raises(InputError, match=cause):
        gazecast.view(small_video(tmp_path / "a.mp4", **{"count": 25} | other), tmp_path / "a.html", gaze=study)


def test_plot_draws_the_frame_of_that_time(tmp_path):
    matplotlib.use("agg")
    frames = [np.full((72, 128, 3), 20 * number, "u1") for number in range(10)]
    source, result = made.write(tmp_path / "a.mp4", frames), made.result([(0.75, 0.5)] * 10)
    drawn = gazecast.plot(result, 0.21, source=source).images[0].get_array()
    assert drawn[10, 10].tolist() == pytest.approx([100] * 3, abs=3) and drawn[270, 720, 0] > 1.5 * drawn[270, 720, 2]
    assert gazecast.plot(gazecast.predict(source, "sr"), 0.37).images[0].get_array().mean() > 130
