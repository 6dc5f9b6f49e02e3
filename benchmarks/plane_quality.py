"""The accuracy tables of docs/planes.md, all with default arguments.

Run `python -m benchmarks.plane_quality [crossing outliers box tables kernels scan]`.
"""

import itertools
import sys

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from pyclust import ILSTWSVC, KPC, KPPC, LSTWSVC, TWSVC, RampTWSVC
from pyclust.datasets import make_planes

from .data import read_table
from .plane_scenes import box, ransac, share_within, thin_to_voxels

METHODS = [KPC, TWSVC, LSTWSVC, ILSTWSVC, RampTWSVC, KPPC]
TABLES = [
    *("aggregation", "jain", "iris", "haberman", "ecoli", "zoo", "glass"),
    *("heart", "wine", "image", "seeds", "wireless", "avila", "subspace_simple"),
]
SEEDS = range(5)


def labels_of(method, X, k, seed, **arguments):
    return method(k, random_state=seed, **arguments).fit(X).labels_


def against_true_planes(methods, outliers):
    """Mean ARI on the clean rows, over that of assigning them to the true planes."""
    ratios = {}
    for d, k, noise in itertools.product((2, 3, 5, 10), (2, 4, 6), (0.01, 0.03)):
        scores = []
        for seed in SEEDS:
            X, y, planes = make_planes(
                150 * k, d, k, noise=noise, outliers=outliers, random_state=seed
            )
            found = [labels_of(method, X, k, seed) for method in methods]
            ideal = np.abs(X @ planes[:, :-1].T + planes[:, -1]).argmin(1)
            scores.append([adjusted_rand_score(y[y >= 0], z[y >= 0]) for z in (*found, ideal)])
        *means, ideal_mean = np.mean(scores, axis=0)
        ratios[d, k, noise] = np.array(means) / ideal_mean
    return pd.DataFrame(ratios, [method.__name__ for method in methods]).T.agg(["mean", "min"])


def crossing():
    return against_true_planes(METHODS, outliers=0)


def outliers():
    return against_true_planes([LSTWSVC, ILSTWSVC], outliers=0.05)


def box_faces():
    """The worst face's RMS distance to its nearest plane, in mm; the noise is 3 mm."""

    def worst_face(method, seed):
        X, faces = box(seed=seed)
        squares = method(6, random_state=seed).fit(X).transform(X) ** 2
        return 1000 * max(squares[faces == face].mean(0).min() for face in range(6)) ** 0.5

    worst = {method.__name__: max(worst_face(method, seed) for seed in SEEDS) for method in METHODS}
    return pd.DataFrame(worst, ["RMS, mm"])


def tables():
    """Mean ARI over the labelled sets, as they are and with one useless column added."""
    additions = {
        "as they are": lambda X, rng: X,
        "constant": lambda X, rng: np.c_[X, np.full(len(X), 7.0)],
        "repeated": lambda X, rng: np.c_[X, X[:, 0]],
        "one-hot": lambda X, rng: np.c_[X, np.eye(3)[rng.integers(3, size=len(X))]],
    }
    methods = {"k-means": lambda k, random_state: KMeans(k, n_init=10, random_state=random_state)}
    methods |= {method.__name__: method for method in METHODS}
    records = []
    for (X, y), seed, addition in itertools.product(map(read_table, TABLES), range(3), additions):
        rows = additions[addition](X, np.random.default_rng(seed))
        records.append({"columns": addition})
        for name, method in methods.items():
            records[-1][name] = adjusted_rand_score(y, labels_of(method, rows, y.max() + 1, seed))
    return pd.DataFrame(records).groupby("columns", sort=False).mean()


def kernels():
    """The least ARI over the seeds, with kernel="rbf"."""
    sets = {
        "jain": lambda seed: read_table("jain"),
        "moons": lambda seed: make_moons(500, noise=0.06, random_state=seed),
        "rings": lambda seed: make_circles(500, noise=0.05, factor=0.5, random_state=seed),
    }

    def least_score(method, make):
        return min(
            adjusted_rand_score(y, labels_of(method, X, 2, seed, kernel="rbf"))
            for seed in SEEDS
            for X, y in [make(seed)]
        )

    return pd.DataFrame(
        {m.__name__: {name: least_score(m, make) for name, make in sets.items()} for m in METHODS}
    )


def scan():
    """The share of room_scan within 3 cm of six planes."""
    scan, shares = read_table("room_scan")[0], {}
    for name, X in {"all points": scan, "10 cm voxels": thin_to_voxels(scan, 0.1)}.items():
        fits = (KPC(6, max_distance=0.03, random_state=seed).fit(X) for seed in SEEDS)
        ours = [np.mean(fit.labels_ >= 0) for fit in fits]
        theirs = [share_within(X, ransac(X, 6, 0.03, seed=seed), 0.03) for seed in SEEDS]
        shares[name] = [min(ours), max(ours), min(theirs), max(theirs)]
    return pd.DataFrame(shares, ["KPC, least", "KPC, most", "RANSAC, least", "RANSAC, most"]).T


if __name__ == "__main__":
    studies = {"crossing": crossing, "outliers": outliers, "box": box_faces}
    studies |= {"tables": tables, "kernels": kernels, "scan": scan}
    for name in sys.argv[1:] or studies:
        print(f"\n{name}\n{studies[name]().round(3).to_string()}", flush=True)
