from dataclasses import replace

import made
import numpy as np
import pandas as pd
import pytest
import studies

import gazecast
from gazecast.analysis.agreement import agreement
from gazecast.analysis.attributes import attributes
from gazecast.analysis.comparison import Comparison
from gazecast.analysis.design import Design
from gazecast.analysis.permutation import Regrouping, p_values
from gazecast.evaluation import metrics
from gazecast.reports import wording
from gazecast.reports.findings import study_findings


@pytest.mark.parametrize(("spherical", "same_people"), [(True, False), (False, True)])
def test_a_planted_effect_is_found_where_it_is(tmp_path, spherical, same_people):
    folder = studies.simulate(
        tmp_path, {"mute": 0.5, "mono": 0.5, "ambix": 0.9}, spherical=spherical, same_people=same_people
    )
    tables = gazecast.study(folder, permutations=199)
    for name in ("consistency", "dispersion"):
        rows = tables[name].query("type == 'all'")
        assert ((rows["p"] <= 0.05) == (rows["second"] == "ambix")).all()
        assert (rows["p_corrected"] >= rows["p"]).all() and (rows["high"][rows["second"] == "ambix"] < 0).all()
        assert ((rows["low"] < rows["difference"]) & (rows["difference"] < rows["high"])).all()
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
    members, in_first, _ = Regrouping(19, 0).of(*(set(stimulus.under(name).gaze.observers) for name in "ab"))
    assert agreement(stimulus, sides, members, np.stack([in_first, ~in_first]), 1)[:4, 0] == pytest.approx(
        expected, rel=1e-3
    )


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
    assert page.count('src="data:image/png') == page.count("src=") == page.count("<figcaption>") == 7
    assert (
        len(list(tmp_path.glob("figures/*.svg"))) == 7
        and "Longitude (°)" in (tmp_path / "figures/gaze.svg").read_text()
    )
    assert "&lt;b&gt;$x^$" in page and "<b>" not in page
    assert set(pd.read_csv(tmp_path / "consistency.csv")["second"]) == {"'=ambix"}
    assert pd.read_csv(tmp_path / "attributes.csv").notna().all(axis=None)


def test_the_correction_holds_false_alarms_and_spares_twins():
    random = np.random.default_rng(0)
    alarms = [p_values(random.gamma(2, size=(8, 100))).corrected.min() <= 0.05 for _ in range(1000)]
    assert np.mean(alarms) == pytest.approx(0.05, abs=0.02)
    twins = p_values(random.normal(size=100) * [[1], [7]])
    assert twins.corrected == pytest.approx(twins.raw)


def findings(folder, **options):
    design = Design(gazecast.open_dataset(folder))
    tables = Comparison(design, **options).tables()
    return [sentence.text for sentence in study_findings(design, tables)], tables


def test_each_pair_gets_a_verdict_or_its_reason(tmp_path):
    folder = studies.simulate(tmp_path, {"mute": 0.5, "mono": 0.5, "ambix": 1}, spherical=False, clips=2, people=8)
    table = pd.read_csv(folder / "fixations.csv").query("observer != 'mute0'")
    table.loc[table["media"] == "clip1.mp4", "condition"] = "pilot"
    table.to_csv(folder / "fixations.csv", index=False)
    sentences, tables = findings(folder, permutations=199)
    assert sentences[0].startswith("Under mute and mono, no difference in place") and "95% CI" in sentences[0]
    assert sentences[2].startswith("Under mute and ambix, gaze goes to different places")
    assert sentences[3].startswith("Gaze is less scattered under ambix than under mute")
    assert sentences[6:] == [
        f"{name} and pilot cannot be compared: they share no clip." for name in ("mute", "mono", "ambix")
    ]
    assert "pilot" not in set(tables["consistency"]["second"])
    assert tables["unused"]["condition"].tolist() == ["mono", "ambix"]


def test_too_few_observers_are_not_taken_for_no_effect(tmp_path):
    [sentence], _ = findings(studies.simulate(tmp_path, {"a": 0, "b": 1}, spherical=False, clips=1, people=2))
    assert "cannot be told apart" in sentence and "2 observers in each" in sentence


def test_excluded_trials_are_listed(tmp_path):
    dataset = gazecast.open_dataset(studies.simulate(tmp_path, {"a": 0, "b": 1}, clips=1, people=3, seconds=1))
    row = {"media": "clip0.mp4", "observer": "b9", "condition": "b", "group": "", "trial": "1", "excluded": True}
    tables = gazecast.study(replace(dataset, quality=pd.DataFrame([row | {"reason": "90% lost"}])), permutations=19)
    assert tables["observers"][["observers", "trials_excluded"]].to_numpy().tolist() == [[3, 0], [3, 1]]
    assert tables["excluded"][["observer", "reason"]].to_numpy().tolist() == [["b9", "90% lost"]]


def test_numbers_are_never_misleadingly_round():
    assert [wording.p_clause(p) for p in (1e-5, 0.001, 0.04, 1)] == ["p < 0.001", "p = 0.001", "p = 0.040", "p > 0.999"]
    assert [wording.number(value) for value in (-0.001, -0.5)] == ["0.00", "−0.50"]


def test_a_scanpath_runs_in_order_and_not_across_the_seam(tmp_path):
    (tmp_path / "index.csv").write_text("media,width,height,end_s,projection\na.mp4,360,180,3,360\n")
    rows = "a.mp4,p,2000,500,10,90\na.mp4,p,0,500,180,45\na.mp4,p,1000,500,350,90\n"
    (tmp_path / "fixations.csv").write_text("media,observer,start_ms,duration_ms,x,y\n" + rows)
    [stimulus] = gazecast.open_dataset(tmp_path)
    [line] = gazecast.plot_scanpaths(stimulus).lines
    assert line.get_xydata().ravel() == pytest.approx([0, 45, 170, 0, np.nan, np.nan, -170, 0], nan_ok=True)
    assert gazecast.plot_gaze(stimulus, 1.2).collections[0].get_offsets().tolist() == [[170, 0]]


def test_an_effect_in_short_recordings_survives_the_way_from_the_tracker(tmp_path):
    """Everyone's saccade falls in the middle of each clip."""
    (tmp_path / "videos").mkdir()
    made.write(tmp_path / "videos/a.mp4", [made.texture(360, 640)] * 5, fps=5)
    studies.record(tmp_path / "lab", tmp_path / "videos", people=16)
    gazecast.prepare_gaze(tmp_path / "lab/exports", tmp_path / "gaze", media=tmp_path / "videos", check=False)
    sentences, _ = findings(tmp_path / "gaze", permutations=199)
    assert sentences[0].startswith("Under mute and sound, gaze goes to different places")


def test_counterbalanced_observers_are_regrouped_alike_under_both_conditions():
    """The real groups are the same people on every clip. Random ones that were not would make habits an effect."""
    one, other = {f"p{number}" for number in range(6)}, {f"p{number}" for number in range(6, 12)}
    groups = []
    for members, in_first, _ in Regrouping(19, 0).of_clips([(one, other), (other, one)]):
        groups.append([{name for (_, name), first in zip(members, row, strict=True) if first} for row in in_first])
    assert groups[0][0] == one and len({frozenset(group) for group in groups[0]}) > 10
    assert groups[1] == [(one | other) - group for group in groups[0]]
