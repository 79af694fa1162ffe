"""Nothing of the user's is lost or passed on, and maps steer only the video that they were made from."""

import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import av
import h5py
import made
import numpy as np
import pytest

import gazecast
from gazecast.jobs import maps
from gazecast.media import Clip
from gazecast.options import OPTIONS
from gazecast.outputs import OutputGuard, locked


def video(path, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    return made.write(path, [made.texture(72, 128, seed)] * 3)


def predicted(source, out, **options):
    [outcome] = gazecast.predict_files(source, out, **{"model": "prior", "jobs": 1} | options)
    return outcome


@pytest.fixture
def talk(tmp_path):
    """A video, and its result in another folder."""
    path = video(tmp_path / "private-folder/talk.mp4")
    return path, predicted(path, tmp_path / "share").outputs[0]


def test_what_is_passed_on_names_no_folder(tmp_path, talk):
    path, result = talk
    sound = made.write(path.with_name("voice.m4a"), sound=made.voice(0.2))
    gazecast.predict(path, "prior", sound=sound).save(tmp_path / "a.h5")
    gazecast.view(result, tmp_path / "a.html")
    for file in (result, tmp_path / "a.h5", tmp_path / "a.html"):
        assert b"private-folder" not in file.read_bytes() and tmp_path.name.encode() not in file.read_bytes()


def test_an_old_result_finds_its_video_is_renewed_and_stops_naming_it(tmp_path, talk):
    path, result = talk
    shutil.rmtree(result.parent / ".gazecast")
    with h5py.File(result, "a") as file:
        file.attrs["provenance"] = '{"source": "talk.mp4", "source_path": "../private-folder/talk.mp4"}'
    assert len(gazecast.reframe(result)) == 3
    gazecast.load(result).save(tmp_path / "again.h5")
    assert b"private-folder" not in (tmp_path / "again.h5").read_bytes()
    assert predicted(path, result.parent).error is None and b"private-folder" not in result.read_bytes()


def test_the_video_is_found_after_renaming_the_result_or_moving_both(tmp_path):
    predicted(video(tmp_path / "a/in/talk.mp4"), tmp_path / "a/out")
    (tmp_path / "a").rename(tmp_path / "b")
    assert len(gazecast.reframe(tmp_path / "b/out/talk.h5")) == 3
    assert len(gazecast.reframe((tmp_path / "b/out/talk.h5").rename(tmp_path / "b/out/first try.h5"))) == 3


def test_maps_of_a_changed_video_are_refused(tmp_path, talk):
    path, result = talk
    video(path, seed=1)
    for job in (
        lambda: gazecast.reframe(result),
        lambda: gazecast.encode(path, tmp_path / "a.mp4", maps=result),
        lambda: gazecast.view(path, tmp_path / "a.html", maps=result),
        lambda: gazecast.write_overlay(path, gazecast.load(result), tmp_path / "a.mp4"),
    ):
        with pytest.raises(gazecast.InputError, match="has changed"):
            job()
    assert not predicted(path, result.parent).skipped and len(gazecast.reframe(result)) == 3


def test_a_change_that_keeps_the_size_and_date_is_seen(tmp_path):
    path = made.write_still(tmp_path / "a.bmp", made.texture(seed=0))
    predicted(path, tmp_path)
    before = path.stat()
    os.utime(made.write_still(path, made.texture(seed=1)), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size and not predicted(path, tmp_path).skipped


def test_a_copy_or_another_rendition_matches_and_another_video_does_not(tmp_path, talk):
    path, result = talk
    gazecast.encode(result, tmp_path / "small.mp4", crf=30)
    assert len(gazecast.reframe(tmp_path / "small.mp4", maps=result)) == 3
    with pytest.raises(gazecast.InputError, match="another video"):
        gazecast.reframe(video(tmp_path / "other.mp4", seed=1), maps=result)
    copy = shutil.copyfile(path, tmp_path / "talk.mp4")
    path.unlink()
    assert predicted(copy, result.parent).skipped
    assert len(gazecast.reframe(copy.rename(tmp_path / "renamed.mp4"), maps=result)) == 3


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_the_video_behind_a_result_is_never_replaced(tmp_path, command, force):
    path = video(tmp_path / "in/room.mp4")
    before, [result] = path.read_bytes(), predicted(path, tmp_path / "out", projection="360").outputs
    for name in ("tiles", "encode", "reframe"):
        status, _, lines = command(name, result, "--out", path, *force)
        assert status == 2 and "would replace the input" in lines[-1]
    with pytest.raises(gazecast.UsageError):
        gazecast.load(result).save(path, force=bool(force))
    assert path.read_bytes() == before


@pytest.mark.parametrize("name", ["talk.h5", "talk.overlay.mp4", "talk.frames/0001.png"])
@pytest.mark.parametrize("kind", ["foreign", "edited", "read-only"])
def test_a_batch_replaces_only_its_own_unchanged_files(tmp_path, name, kind):
    path, file = video(tmp_path / "talk.mp4"), tmp_path / "out" / name
    everything = {"overlay": "overlay" in name, "frames": "frames" in name}
    if kind != "foreign":
        predicted(path, tmp_path / "out", **everything)
    file.parent.mkdir(parents=True, exist_ok=True)
    if kind == "read-only":
        file.chmod(0o444)
    else:
        with file.open("ab") as edited:
            edited.write(b"mine")
    before = file.read_bytes()
    refused = predicted(path, tmp_path / "out", model="sr", **everything)
    assert isinstance(refused.error, gazecast.OutputError) and "--force" in str(refused.error)
    assert file.read_bytes() == before
    assert predicted(path, tmp_path / "out", model="sr", force=True, **everything).error is None
    assert file.read_bytes() != before


def test_a_copied_output_folder_is_still_ours(tmp_path):
    path = video(tmp_path / "talk.mp4")
    predicted(path, tmp_path / "out", frames=True)
    shutil.copytree(tmp_path / "out", tmp_path / "copy", copy_function=shutil.copyfile)
    (tmp_path / "copy/talk.frames/.DS_Store").write_text("left by a file manager")
    assert predicted(path, tmp_path / "copy", frames=True).skipped
    assert predicted(path, tmp_path / "copy", frames=True, model="sr").error is None


def test_an_edited_path_and_a_foreign_video_survive(tmp_path, talk, command):
    arguments = ("reframe", talk[1], "--out", tmp_path / "a.mp4")
    assert [command(*arguments)[0], command(*arguments)[0]] == [0, 0]
    (tmp_path / "a.path.csv").write_text("my own cuts")
    status, _, [line] = command(*arguments)
    assert status == 1 and "changed since" in line and (tmp_path / "a.path.csv").read_text() == "my own cuts"
    assert command(*arguments, "--force")[0] == 0
    before = video(tmp_path / "keep.mp4", seed=1).read_bytes()
    assert command("encode", talk[1], "--out", tmp_path / "keep.mp4")[0] == 1
    assert (tmp_path / "keep.mp4").read_bytes() == before


def test_a_named_table_is_replaced_and_stays_private(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("old")
    path.chmod(0o600)
    with OutputGuard([], named=[path]).writing(path) as draft:
        draft.write_text("new")
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode), list(tmp_path.iterdir())) == ("new", 0o600, [path])


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    path = tmp_path / "a.csv"
    with pytest.raises(gazecast.OutputError), OutputGuard([], implied=[path]).writing(path) as draft:
        draft.write_text("ours")
        path.write_text("theirs")
    assert path.read_text() == "theirs"


def test_of_two_parallel_namesakes_one_is_written_and_the_other_is_told(tmp_path):
    both_at_work = Barrier(2, timeout=60)

    def waiting(image):
        both_at_work.wait()
        return image.mean(axis=2)

    paths = [made.write_still(tmp_path / f"{seed}/a.png", made.texture(seed=seed)) for seed in (0, 1)]
    with ThreadPoolExecutor(2) as threads:
        outcomes = list(threads.map(lambda path: predicted(path, tmp_path / "out", model=waiting), paths))
    winner, loser = sorted(outcomes, key=lambda outcome: bool(outcome.error))
    assert winner.error is None and "was not made from" in str(loser.error)
    assert gazecast.load(tmp_path / "out/a.h5").sources[0] == winner.source


def test_a_lock_nests_and_loses_no_update(tmp_path):
    counter = tmp_path / "count"
    counter.write_text("0")

    def add(_):
        with locked(tmp_path), locked(tmp_path):
            counter.write_text(str(int(counter.read_text()) + 1))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add, range(40)))
    assert counter.read_text() == "40"


def test_a_saved_result_is_loaded_once_and_read_as_it_was_made(tmp_path, monkeypatch):
    path, loads = video(tmp_path / "a.mp4"), []
    gazecast.predict(path, "prior", projection="180", audio="mute").save(tmp_path / "a.h5")
    monkeypatch.setattr(maps, "load", lambda file: loads.append(file) or gazecast.load(file))
    for source, saved in [
        (tmp_path / "a.h5", None),
        (path, tmp_path / "a.h5"),
        (gazecast.open_clip(path), tmp_path / "a.h5"),
    ]:
        options = maps.resolve_input(source, saved, reporter=gazecast.Reporter()).clip.options
        assert (options["projection"], options["audio"]) == ("180", "auto")
    gazecast.view(path, tmp_path / "a.html", maps=tmp_path / "a.h5")
    assert len(loads) == 4


def test_view_analyses_a_clip_once(tmp_path, monkeypatch):
    passes, frames = [], Clip.frames
    monkeypatch.setattr(Clip, "frames", lambda clip, *rate: passes.append(rate) or frames(clip, *rate))
    gazecast.view(video(tmp_path / "a.mp4"), tmp_path / "a.html")
    assert len(passes) == 1


def test_options_apply_to_an_open_clip(tmp_path):
    clip = gazecast.open_clip(made.write(tmp_path / "a.mp4", [made.texture()] * 3, sound=made.voice(0.2)))
    assert gazecast.predict(clip, "prior").provenance["sound"] != "none"
    assert gazecast.predict(clip, "prior", audio="mute").provenance["sound"] == "none"


@pytest.mark.parametrize("name", ["predict", "info", "speakers", "encode", "reframe", "tiles", "view"])
def test_every_command_that_reads_a_clip_has_every_option(command, name):
    shown = command(name, "--help")[1]
    assert all(f"--{option.replace('_', '-')} " in shown for option in OPTIONS)


def test_a_programming_error_keeps_its_traceback_and_stops_no_other_input(tmp_path, command, monkeypatch):
    def faulty(image):
        return image.mean(axis=2) if len(image) > 100 else {}["absent"]

    paths = [made.write_still(tmp_path / f"{height}.png", made.texture(height)) for height in (72, 144)]
    bad, good = gazecast.predict_files(paths, tmp_path / "out", model=faulty, jobs=1)
    assert good.error is None and isinstance(bad.error.__cause__, KeyError)
    monkeypatch.setattr("gazecast.models.registry._registered", {})
    gazecast.models.register(gazecast.models.from_frames(faulty, name="faulty"))
    status, _, lines = command("predict", paths[0], "--out", tmp_path, "--model", "faulty", "--jobs", 1)
    assert status == 1 and any(line.endswith("in faulty") for line in lines)
    assert np.isfinite(gazecast.load(good.outputs[0])[0]).all()


def test_work_is_kept_where_no_record_can_be(tmp_path):
    (tmp_path / ".gazecast").write_text("not a folder")
    assert predicted(video(tmp_path / "a.mp4"), tmp_path, overlay=True).error is None
    assert len(made.decoded(tmp_path / "a.overlay.mp4")) == 3


def test_new_sound_in_a_folder_of_frames_is_a_change(tmp_path):
    for number in range(3):
        made.write_still(tmp_path / f"in/{number}.png", made.texture())
    for seed in (0, 1):
        made.write(tmp_path / "in/voice.m4a", sound=made.voice(0.2, seed))
        runs = [predicted(tmp_path / "in", tmp_path / "out", fps=25) for _ in range(2)]
        assert [run.skipped for run in runs] == [False, True]


def test_a_read_only_folder_is_refused_before_any_work(tmp_path, monkeypatch):
    source, calls = made.write(tmp_path / "a.mp4", [made.texture()]), []
    monkeypatch.setattr(os, "access", lambda path, mode: path != tmp_path)  # root may write anywhere
    [outcome] = gazecast.predict_files(source, tmp_path / "new/out", model=calls.append, jobs=1)
    assert "is read-only" in str(outcome.error) and not calls


def test_a_file_that_may_not_be_read_is_not_called_damaged(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise av.error.PermissionError(13, "Permission denied")

    source = made.write(tmp_path / "a.mp4", [made.texture()])
    monkeypatch.setattr(av, "open", refuse)
    with pytest.raises(gazecast.InputError, match="cannot be read: Permission denied"):
        gazecast.open_clip(source)
