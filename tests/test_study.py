import made
import numpy as np
import pandas as pd
import pytest
import studies

import gazecast
from gazecast.analysis.agreement import agreement
from gazecast.analysis.attributes import attributes
from gazecast.analysis.permutation import Regrouping
from gazecast.evaluation import metrics


@pytest.mark.parametrize(("spherical", "same_people"), [(True, False), (False, True)])
def test_a_planted_effect_is_found_where_it_is(tmp_path, spherical, same_people):
    folder = studies.simulate(
        tmp_path, {"mute": 0.5, "mono": 0.5, "ambix": 0.9}, spherical=spherical, same_people=same_people
    )
    tables = gazecast.study(folder, permutations=199)
    for name in ("consistency", "dispersion"):
        rows = tables[name].query("type == 'all'")
        assert ((rows["p"] <= 0.05) == (rows["second"] == "ambix")).all()
    dispersion = tables["dispersion"].query("second == 'ambix'")
    assert (dispersion["second_deg"] < dispersion["first_deg"]).all()
    left = tables["distribution"].query(
        "type == 'all' and (axis == 'longitude' and centre < 0 or axis == 'x' and centre < 0.5)"
    )
    assert left.groupby("condition")["share"].sum().tolist() == pytest.approx([0.9, 0.5, 0.5], abs=0.08)


def test_habits_of_single_observers_raise_no_false_alarms(tmp_path):
    """Each observer keeps to one target on every clip, which a test that regroups clip by clip takes for an effect."""
    folder, random = (
        studies.simulate(tmp_path, {"a": 0.95, "b": 0.05}, spherical=False, people=7, seconds=1),
        np.random.default_rng(0),
    )
    table, alarms = pd.read_csv(folder / "fixations.csv"), 0
    for seed in range(60):
        people = table["observer"].unique()
        groups = dict(zip(people, random.permutation(len(people)) < 6, strict=True))
        table.assign(condition=table["observer"].map(groups)).to_csv(folder / "fixations.csv", index=False)
        rows = gazecast.study(folder, permutations=39, seed=seed)["consistency"].query(
            "type == 'all' and metric == 'cc'"
        )
        assert rows["group_size"].item() == 6
        alarms += rows["p"].item() <= 0.1
    assert 1 <= alarms <= 13


def test_the_shortcut_equals_the_plain_metrics(tmp_path):
    [stimulus] = gazecast.open_dataset(studies.simulate(tmp_path, {"a": 0.3, "b": 0.8}, clips=1, seconds=1))
    sides, surface = (stimulus.fixations.conditions == "b").astype(int), stimulus.surface
    first, second = (stimulus.under(name).gaze.at(0.5).points for name in "ab")
    a, b = (surface.density(points, (64, 128), stimulus.sigma) for points in (first, second))
    nss = (metrics.nss(a, second, surface=surface) + metrics.nss(b, first, surface=surface)) / 2
    spread = 360 * surface.distance(first[:, None], first).sum() / 90
    expected = [nss, metrics.sim(a, b, surface=surface), metrics.cc(a, b, surface=surface), spread]
    assert agreement(stimulus, sides, Regrouping(19, 0), 1)[0][:4, 0] == pytest.approx(expected, rel=1e-3)


def test_attributes_of_known_content(tmp_path):
    picture = np.full((540, 960, 3), 40, np.uint8)
    picture[:, 480:] = 200
    tone = 0.5 * np.sin(2 * np.pi * 1000 * np.arange(96_000) / made.RATE + 0.1) * (np.arange(96_000) < 48_000)
    found = attributes(
        gazecast.open_clip(made.write(tmp_path / "a.mkv", [picture] * 50, sound=tone, sound_codec="flac"))
    )
    expected = {"brightness": 120, "contrast": 80, "si": 640 * np.sqrt(2 / 960), "sef": 1, "zcr": 1000 / 16_000}
    assert found == pytest.approx(expected, rel=0.04)


def test_the_report_is_one_page_in_which_names_stay_text(tmp_path, command):
    folder = studies.simulate(tmp_path / "set", {"<b>$x^$": 0.5, "=ambix": 0.9}, clips=2, seconds=2, media=True)
    assert command("study", folder, "--out", tmp_path, "--permutations", 19)[0] == 0
    page = (tmp_path / "study.html").read_text()
    assert page.count('src="data:image/png') == page.count("src=") == 4
    assert "&lt;b&gt;$x^$" in page and "<b>" not in page
    assert set(pd.read_csv(tmp_path / "consistency.csv")["second"]) == {"'=ambix"}
    assert pd.read_csv(tmp_path / "attributes.csv").notna().all(axis=None)
