"""The ARI of label-free `tune`, beside the defaults and k-means."""

import warnings
from itertools import product

import pandas as pd
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from pyclust import LSTWSVC, tune
from pyclust.datasets import make_planes

from .data import has_table, read_table

# The rule was settled on these, and on six scenes of planes that are not among those below.
TABLES = "aggregation jain iris haberman ecoli zoo glass heart wine image seeds wireless avila"


def sets():
    for name in [*TABLES.split(), "subspace_simple"]:
        if has_table(name):
            yield "tables", name, *read_table(name)
    yield "unseen", "breast cancer", *datasets.load_breast_cancer(return_X_y=True)
    yield "unseen", "digits", *datasets.load_digits(return_X_y=True)
    yield "unseen", "moons", *datasets.make_moons(600, noise=0.06, random_state=0)
    yield "unseen", "rings", *datasets.make_circles(600, noise=0.05, factor=0.4, random_state=0)
    yield (
        "unseen",
        "blobs",
        *datasets.make_blobs(600, 5, centers=5, cluster_std=2.5, random_state=0),
    )
    for seed, (d, k, noise) in enumerate(product((2, 3, 6), (2, 3, 4), (0.01, 0.04)), 100):
        X, y, _ = make_planes(600, d, k, noise=noise, random_state=seed)
        yield "planes", f"d={d}, k={k}, noise={noise}", X, y


def measure(X, y):
    k = len(set(y))
    tuned = tune(LSTWSVC(k), X)
    fits = {
        "tuned": tuned,
        "defaults": LSTWSVC(k, random_state=0).fit(X),
        "k-means": KMeans(k, n_init=10, random_state=0).fit(X),
    }
    scores = {name: adjusted_rand_score(y, fit.labels_) for name, fit in fits.items()}
    return scores | {"rule": tuned.tuning_.attrs["rule"], "kernel": tuned.kernel is not None}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    table = pd.DataFrame({"group": g, "set": name} | measure(X, y) for g, name, X, y in sets())
    print(table.round(3).to_string(index=False))
    print(table.groupby("group", sort=False).mean(numeric_only=True).round(3))
