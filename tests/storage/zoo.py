"""A small model of each estimator, and of each kind of state that one can have.

`python -m tests.storage.zoo` adds those that are new to the saved files in `format1`. Files that
are there must never change: they stand for the models that users have kept.
"""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone

import pyclust as p
from pyclust.kernels import RBF, Laplacian, Linear, Polynomial, Sigmoid
from pyclust.solvers import CVXPY, OSQP
from pyclust.storage import Scaled

FOLDER = Path(__file__).with_name("format1")
NAMES = [name for name in p.__all__ if name[0].isupper() and name != "PlaneClusterer"]

MODELS = {name: getattr(p, name)() for name in NAMES} | {
    "scaled": Scaled(p.FuzzyCMeans(3, random_state=0)),
    "kmeans-cosine": p.KMeans(metric="cosine"),
    "kmeans-float32": p.KMeans(),
    "kmeans-tree": p.BisectingKMeans(assign="tree"),
    "planes-kernel": p.LSTWSVC(kernel=RBF(2) + 0.5 * Polynomial(2, columns=[0, 2]), n_landmarks=8),
    "planes-wide": p.KPC(),
    "planes-solver": p.TWSVC(solver=OSQP(eps_abs=1e-9), init=np.arange(36) % 3, assign="value"),
    "fuzzy-cosine": p.FuzzyCMeans(metric="cosine", m=1.5),
    "fuzzy-learned": p.KernelFuzzyCMeans(kernel="per-column", learn_weights=True),
    "fuzzy-linear-term": p.MultiKernelFuzzyCMeans(kernel=RBF(3, columns=[1]) + Linear()),
    "fuzzy-views": p.KernelFuzzyCMeans(
        kernel=[RBF(3), Laplacian(5)], learn_weights=True, n_landmarks=8
    ),
    "fuzzy-indefinite": p.KernelKMeans(kernel=Sigmoid(0.001), n_landmarks=8),
    "fuzzy-precomputed": p.KernelKMeans(kernel="precomputed"),
    "projected-rows": p.PCCSGMM(refine=False),
    "projected-values": p.PCKA(refine=False, solver=CVXPY("CLARABEL")),
    "projected-constant": p.PROCLUS(),
}


def rows_for(name, seed):
    rng = np.random.default_rng(seed)
    n_rows, n_features = (6, 8) if name == "planes-wide" else (36, 4)
    centers = np.random.default_rng(7).uniform(0, 12, (3, n_features))
    X = centers[np.arange(n_rows) % 3] + rng.normal(size=(n_rows, n_features)) * 0.5
    X[::3, 1] = rng.uniform(0, 12, len(X[::3]))
    if name == "fuzzy-precomputed":
        return RBF(4)(X, rows_for("", 0))
    if name == "projected-constant":
        X[:, 2] = 5
    if name == "scaled":
        return pd.DataFrame(X * [1, 1e3, 1, 1e-3], columns=["x", "größe", "长", "=z"])
    return X.astype(np.float32) + 1e4 if name == "kmeans-float32" else X


def fitted(name):
    model = clone(MODELS[name])
    settings = {"n_clusters": 3, "random_state": 0, "density": 0.2}
    model.set_params(**{key: settings[key] for key in settings.keys() & model.get_params().keys()})
    with warnings.catch_warnings(action="ignore"):
        return model.fit(rows_for(name, 0))


def answers(model, X):
    methods = [name for name in ("predict", "predict_proba", "transform") if hasattr(model, name)]
    results = {name: getattr(model, name)(X) for name in methods}
    return {n: each.toarray() if hasattr(each, "toarray") else each for n, each in results.items()}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name in MODELS:
        if not (path := FOLDER / f"{name}.pyclust").exists():
            model, X = fitted(name), rows_for(name, 1)[:12]
            p.save(model, path)
            np.savez_compressed(path.with_suffix(".npz"), X=X, **answers(model, X))
