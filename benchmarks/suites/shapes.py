"""Shapes and containers that the other suites leave out: tiny, wide, k = 2, k = 1,000, tables."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from pyclust import LSTWSVC

from ..case import Case, on_one_thread
from ..inputs import overlapping, separated
from . import distances, fuzzy, kmeans, planes, projected


def table(rows: np.ndarray) -> pd.DataFrame:
    """With one column of integers, as tables often have."""
    return pd.DataFrame(rows).add_prefix("x").astype({"x0": int})


def cases() -> Iterator[Case]:
    tiny = "separated, 30 × 2, k = 3", separated(30, 2, 3, float), 3
    tall = "overlapping, 300,000 × 5, k = 2", overlapping(300_000, 5, 2, float), 2
    flat = "separated, 200 × 5,000, k = 4", separated(200, 5000, 4, float), 4
    wide = "separated, 3,000 × 1,500, k = 10, float32", separated(3000, 1500, 10), 10
    many = "overlapping, 6,000 × 6, k = 1,000", overlapping(6000, 6, 1000, float), 1000
    columns = np.asfortranarray(separated(50_000, 40, 7))
    fortran = "Fortran order, 50,000 × 40, k = 7, float32", columns, 7
    frame = "DataFrame, 100,000 × 12, k = 6", table(separated(100_000, 12, 6, float)), 6

    fit = partial(kmeans.fit_case, target=1)
    for data in (tiny, tall, flat, wide, many, fortran, frame):
        yield fit("KMeans", *data)
    yield on_one_thread(fit("KMeans", *flat))
    for estimator in ("MiniBatchKMeans", "BisectingKMeans"):
        yield fit(estimator, *wide)
    use = partial(kmeans.use_case, target=1)
    yield from (use("predict", *tall), use("score", *tall))
    yield from (use("predict", *frame), use("transform", *flat))
    yield on_one_thread(use("predict", *tall))

    yield fuzzy.whole_fit_case(*tiny)
    wide_pair = separated(5000, 1000, 2, float)
    yield fuzzy.whole_fit_case("separated, 5,000 × 1,000, k = 2", wide_pair, 2)

    yield distances.distance_case("euclidean", "30 × 30, 2 features", tiny[1], tiny[1])
    yield distances.distance_case("cosine", "300,000 × 6, 5 features", tall[1], tall[1][:6])
    name = "Fortran order, 50,000 × 12, 40 features, float32"
    yield distances.distance_case("euclidean", name, columns, columns[:12])

    for shape, passes in [(("planes", 3000, 200, 2), 3), (("planes", 20_000, 8, 40), 1)]:
        yield planes.fit_case("LSTWSVC", LSTWSVC, shape, passes, planes.plain_least_squares())
    yield projected.stage_case("400 × 150", projected.planted(400, 150, n_dims=30)[0], projected.K)
