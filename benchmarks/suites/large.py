"""Dask arrays beside dask-ml, and Dask arrays and memory maps beside the same fits in memory."""

import tempfile
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.testing import assert_allclose

from pyclust import KMeans

from ..case import Case
from ..cluster import local_cluster, spread_over
from ..inputs import overlapping

N_ROWS, N_FEATURES, K, ITERATIONS = 10_000_000, 16, 16, 10
INPUT = f"overlapping, {N_ROWS:,} × {N_FEATURES}, k = {K}, float64"
IN_MEMORY = "pyclust in memory"


def same_centers(ours: Any, theirs: Any) -> None:
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-9)


def fit(X: Any, cls: type = KMeans, **arguments: Any) -> Any:
    return cls(K, random_state=0, **arguments).fit(X)


def cases() -> Iterator[Case]:
    X = overlapping(N_ROWS, N_FEATURES, K, np.float64)
    fixed = partial(fit, init=X[:K].copy(), max_iter=ITERATIONS, tol=0)
    iterations = f"KMeans, {ITERATIONS} iterations"

    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "rows.npy"), X)
        ours, peers = partial(fixed, np.load(path, mmap_mode="r")), {IN_MEMORY: partial(fixed, X)}
        yield Case(f"{iterations}, memory map", INPUT, ours, peers, same_centers, 0.7)

    if find_spec("distributed") is None:
        return
    with local_cluster() as client:
        lazy, where = spread_over(client, X, 10), "Dask, 2 workers"
        for feature, run in {iterations: fixed, "KMeans, defaults": fit}.items():
            peers = {IN_MEMORY: partial(run, X, n_jobs=2)}  # The cluster sets OMP_NUM_THREADS=1.
            yield Case(f"{feature}, {where}", INPUT, partial(run, lazy), peers, same_centers, 0.67)
        if find_spec("dask_ml") is not None:
            from dask_ml import cluster

            peers = {"dask-ml": partial(fixed, lazy, cluster.KMeans)}
            ours = partial(fixed, lazy)
            yield Case(f"{iterations}, {where}", INPUT, ours, peers, same_centers, 3)
