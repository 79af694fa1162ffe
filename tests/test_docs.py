"""The docs' examples run, and what they point at exists."""

import re
import shlex
import shutil
from pathlib import Path

import made
import matplotlib
import pytest
import studies

from gazecast.training.config import read_config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder, voice = tmp_path_factory.mktemp("examples"), made.voice()
    talk = made.write(folder / "talk.mp4", made.side_by_side(*[made.mouthing(voice, height=180)] * 2), sound=voice)
    made.write(folder / "room.mp4", [made.panorama(240, seats=[90])] * 25, sound=made.plane_wave(voice, 90))
    for name in ("clips/a.mp4", "archive/2020/b.mp4"):
        (folder / name).parent.mkdir(parents=True)
        shutil.copy(talk, folder / name)
    studies.simulate(folder / "study", {"mute": 0.5, "mono": 0.9}, spherical=False, clips=2, seconds=1, media=True)
    studies.record(folder / "lab", folder / "study/media")
    (folder / "logs").mkdir()
    (folder / "logs/p1.csv").write_text("time_ms,x,y\n" + "".join(f"{10 * n},500,500\n" for n in range(100)))
    (folder / "odd.csv").write_text("t,gx,gy\n" + "".join(f"{n / 100},0.3,0.4\n" for n in range(100)))
    for page in PAGES:  # a table that a page shows under its file's name
        for name, text in re.findall(r"`(\w+\.csv)`:\n\n```csv\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
            (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```" in page.read_text("utf-8")], ids=lambda page: page.name
)
def test_examples_run(page, examples, tmp_path, monkeypatch, command):
    matplotlib.use("agg")
    monkeypatch.chdir(shutil.copytree(examples, tmp_path / "here"))
    for kind, text in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL):
        if kind == "python":
            exec(text, {})
        elif kind == "toml":
            Path("a.toml").write_text(text)
            assert read_config(Path("a.toml"))
        for line in re.findall(r"^gazecast (.*)", text, re.MULTILINE) if kind in ("sh", "console") else ():
            status, _, notes = command(*shlex.split(line, comments=True), *["--help"] * (kind == "console"))
            assert status == 0, (line, notes)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_named_files_exist(page):
    text = page.read_text("utf-8")
    for target, heading in re.findall(r"\]\(([^)#:]*)(?:#([\w-]+))?\)", text):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE) if heading else [""]
        assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], heading
    for name in re.findall(r"`([\w/]+\.(?:py|toml|jinja))`", text):
        assert (ROOT / name).exists() or (ROOT / "src/gazecast" / name).exists(), name
