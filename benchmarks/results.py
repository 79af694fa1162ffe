"""python benchmarks/results.py DATA: rewrite docs/results.md. Each verdict in it is worked out from its table."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from jinja2 import Template

import gazecast
from gazecast.active_speaker.detector import analyse
from gazecast.evaluation.evaluator import CEILING
from gazecast.models.sidaty import map_inputs
from gazecast.reports.scores import markdown
from gazecast.synthetic.calls import stage_calls
from recipes.speaker.speaking import annotated_truths

HERE = Path(__file__).parent
SETS = {"photos": "val", "sequences": "val", "conversations": "all", "odv": "all"}
STATICS, FUSIONS = ("itti", "gbvs", "fes"), ("ns", "nm", "cns", "cnsp", "gnlns")
STEPS = {"static": "static", "+ motion": "static+motion", "+ speaker": "static+motion+speaker"}


def scored(data, name, models):
    return gazecast.benchmark(data / name, models, Path("runs/results", name), split=SETS[name])


def everything(data, name):
    # No set has ambisonics, so sound-energy is uniform throughout.
    results = scored(data, name, [model for model in gazecast.models.catalogue() if model != "sound-energy"])
    return results.sort_values("cc" if name == "odv" else "nss", ascending=False)


def grid(data, columns):
    """NSS and CC of sidaty on conversations, with a row for each static model."""
    names = {(static, title): f"sidaty:static={static}:{rest}" for static in STATICS for title, rest in columns.items()}
    scores = scored(data, "conversations", names.values()).set_index("model")
    return {
        metric: pd.DataFrame({title: {s: scores.at[names[s, title], metric] for s in STATICS} for title in columns})
        for metric in ("nss", "cc")
    }


def accuracies(path, talks):
    """The share of faces and moments that each method gets right."""
    clip = gazecast.open_clip(path)
    paper = [(time, face, talking) for time, inputs in map_inputs(clip) if inputs for face, talking in inputs.faces]
    default = [(features.time, each.face, each.is_talking) for features, faces in analyse(clip) for each in faces or ()]
    found = {}
    for name, verdicts in {"Paper's method": paper, "Default": default}.items():
        truth, said = np.array([(talks(time, face), said) for time, face, said in verdicts], float).T
        found[name] = np.mean((truth == said)[~np.isnan(truth)])
    return found | {"Marking nobody": 1 - np.nanmean(truth)}


def speakers(data):
    real = pd.DataFrame(
        {path.name: accuracies(path, talks) for path, talks in annotated_truths(data / "conversations")}
    )
    staged = pd.DataFrame(
        {"situation": call.situation} | accuracies(call.path, lambda time, face, c=call: c.talks(time, face.centre))
        for call in stage_calls(sorted(data.glob("talkers/talk*")), Path("runs/results/calls"), casts=3)
    )
    return real.assign(mean=real.mean(axis=1)).T, staged.groupby("situation", sort=False).mean()


def table(*frames):
    cells = np.stack([frame.map("{:.2f}".format).to_numpy() for frame in frames], axis=-1)
    rows = ([name, *map(" / ".join, row)] for name, row in zip(frames[0].index, cells, strict=True))
    lines = [["", *frames[0].columns], [":--"] + ["--:"] * cells.shape[1], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    real, staged = speakers(folder)
    sets = {name: everything(folder, name) for name in SETS}
    page = Template((HERE / "results.md.jinja").read_text("utf-8"), keep_trailing_newline=True).render(
        sets={name: markdown(results, intervals=False) for name, results in sets.items()},
        ceiling=CEILING,
        steps=grid(folder, {title: f"fusion=mean:maps={maps}" for title, maps in STEPS.items()}),
        fusions=grid(folder, {name.upper(): f"fusion={name}" for name in FUSIONS}),
        swapped=scored(folder, "conversations", ["sidaty", "sidaty:speaker=default"]).set_index("model")["nss"],
        real=real,
        staged=staged,
        table=table,
    )
    (HERE.parent / "docs/results.md").write_text(page, "utf-8")
