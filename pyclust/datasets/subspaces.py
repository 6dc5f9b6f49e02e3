"""Clusters that are tight in a few directions each, and spread out in the rest."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core.arguments import Seed, check_integer, check_number, check_seed


def make_subspaces(
    n_samples: int | Sequence[int] = 1000,
    n_features: int = 20,
    n_clusters: int = 4,
    *,
    n_dims: int | Sequence[int] = 5,
    noise: float | Sequence[float] = 0.02,
    outliers: float = 0.0,
    rotate: bool = False,
    random_state: Seed = None,
) -> tuple[np.ndarray, np.ndarray, Any]:
    """Clusters that are normal in their own random features, and uniform on [0, 1] in the others.

    Parameters
    ----------
    n_samples : int, or one int for each cluster
        The rows in the clusters. A list sets the number of clusters too.
    n_dims : int, or one int for each cluster
        The features in which a cluster is tight.
    noise : float, or one float for each cluster
        The deviation in those features. That in the others is 0.29.
    outliers : float
        Adds this share of rows that are uniform in every feature, labelled −1.
    rotate : bool
        Turns each cluster about the middle of the cube, by a random rotation of its own.

    Returns
    -------
    X : (n, n_features) array
    labels : (n,) array
    subspaces : (n_clusters, n_features) boolean array
        With `rotate`, a list of each cluster's tight directions, as orthonormal rows.
    """
    d = check_integer("n_features", n_features)
    if np.ndim(n_samples) == 0:
        n, k = check_integer("n_samples", n_samples), check_integer("n_clusters", n_clusters)
        sizes = [n // k + (cluster < n % k) for cluster in range(k)]
    else:
        sizes = [check_integer("n_samples", size) for size in np.asarray(n_samples)]
    dims = [check_integer("n_dims", each) for each in _per_cluster("n_dims", n_dims, len(sizes))]
    if max(dims) > d:
        raise ValueError(f"n_dims={max(dims)} is more than n_features={d}. Lower it.")
    noises = [check_number("noise", x, least=0) for x in _per_cluster("noise", noise, len(sizes))]
    n_outliers = round(check_number("outliers", outliers, least=0) * sum(sizes))
    rng = np.random.default_rng(check_seed(random_state))

    labels = rng.permutation(np.repeat([*range(len(sizes)), -1], [*sizes, n_outliers]))
    X = rng.random((len(labels), d))
    masks, bases = np.zeros((len(sizes), d), bool), []
    for cluster, (size, count, deviation) in enumerate(zip(sizes, dims, noises, strict=True)):
        own, tight = labels == cluster, rng.choice(d, count, replace=False)
        X[np.ix_(own, tight)] = rng.normal(rng.uniform(0.1, 0.9, count), deviation, (size, count))
        masks[cluster, tight] = True
        if rotate:
            axes = np.linalg.qr(rng.standard_normal((d, d)))[0].T
            X[own] = (X[own] - 0.5) @ axes + 0.5
            bases.append(axes[tight])
    return X, labels, bases if rotate else masks


def _per_cluster(name: str, value: Any, k: int) -> list:
    if np.ndim(value) == 0:
        return [value] * k
    if len(value) != k:
        raise ValueError(f"{name} needs one value, or one for each of the {k} clusters.")
    return list(value)
