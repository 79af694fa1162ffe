"""Our metrics beside pysaliency's: their agreement, and their speed on 720×360 maps. `make peers` runs this."""

from functools import partial
from timeit import repeat

import numpy as np

from gazecast.evaluation import metrics
from gazecast.geometry import Plane, Sphere

SHAPE, FIXATIONS, NEGATIVES = (360, 720), 20, 2000


def theirs(prediction, truth, points, negatives):
    from pysaliency import metrics as m
    from pysaliency.roc import general_roc as roc

    (ys, xs), others = Plane().pixels(points, SHAPE), Plane().pixels(negatives, SHAPE)
    unfixated = Plane().count(points, SHAPE) == 0
    return {
        "nss": lambda: m.NSS(prediction, xs, ys).mean(),
        "cc": lambda: m.CC(prediction, truth),
        "sim": lambda: m.SIM(prediction, truth),
        "kld": lambda: m.MIT_KLDiv(prediction, truth),
        "auc_judd": lambda: roc(prediction[ys, xs], prediction[unfixated])[0],
        "sauc": lambda: roc(prediction[ys, xs], prediction[others])[0],
    }


def ours(prediction, truth, points, negatives, surface):
    given = {
        "nss": (metrics.nss, points),
        "cc": (metrics.cc, truth),
        "sim": (metrics.sim, truth),
        "kld": (metrics.kld, truth),
        "auc_judd": (metrics.auc_judd, points),
        "sauc": (metrics.shuffled_auc, points, negatives),
    }
    return {name: partial(call, prediction, *rest, surface=surface) for name, (call, *rest) in given.items()}


def frame(seed):
    """Every other prediction has 8 bits, and so many ties."""
    random = np.random.default_rng(seed)
    points, negatives = (random.beta(3, 3, (count, 2)) for count in (FIXATIONS, NEGATIVES))
    prediction = Plane(2).density(random.beta(3, 3, (40, 2)), SHAPE, 0.03) + 0.1 * random.random(SHAPE)
    prediction = np.round(255 * prediction / prediction.max()) if seed % 2 else prediction
    return prediction, Plane(2).density(points, SHAPE, 0.0093).astype(float), points, negatives


def milliseconds(calls):
    return {name: 100 * min(repeat(call, number=10, repeat=5)) for name, call in calls.items()}


if __name__ == "__main__":
    pairs = [(theirs(*frame(seed)), ours(*frame(seed), Plane(2))) for seed in range(20)]
    times = [milliseconds(calls) for calls in (*pairs[0], ours(*frame(0), Sphere()))]
    print("| Metric | Largest difference | pysaliency, ms | Plane, ms | Sphere, ms |\n|:--|--:|--:|--:|--:|")
    for name in times[0]:
        difference = max(abs(a[name]() - b[name]()) for a, b in pairs)
        print(f"| {name} | {difference:.0e} | " + " | ".join(f"{each[name]:.2f}" for each in times) + " |")
    totals = [sum(each.values()) for each in times]
    print(
        f"| all six | | {totals[0]:.2f} | " + " | ".join(f"{t:.2f} ({totals[0] / t:.1f}×)" for t in totals[1:]) + " |"
    )
