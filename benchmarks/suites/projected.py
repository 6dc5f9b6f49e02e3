"""Projected clustering, beside ELKI and beside the same steps in NumPy and scikit-learn."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score

from pyclust import CLIQUE, DOC, HARP, ORCLUS, PCCSGMM, PCKA, PROCLUS
from pyclust._core.blocks import sample_indices
from pyclust.datasets import make_subspaces

from .. import elki, plain_projected
from ..case import Case
from ..data import has_table, read_table

K, N_DIMS = 5, 5


def same_stages(ours, peer):
    """Ties among neighbours may fall either way, so a few rows may differ."""
    y, Z, outliers, _ = peer
    assert np.isclose(ours.sparsity_, y, atol=1e-9).mean() > 0.99
    assert (ours.relevance_ == Z).mean() > 0.99
    assert (ours.outlier_mask_ == outliers).mean() > 0.99


def planted(n, d, n_dims=N_DIMS, **options):
    return make_subspaces(n, d, K, n_dims=n_dims, random_state=0, **options)[:2]


def stage_case(name, X, k, size=None, target=None, method=PCCSGMM) -> Case:
    size = size or min(len(X), method().max_samples)
    model = method(k, refine=False, max_samples=size, random_state=0)
    chosen = sample_indices(len(X), size, np.random.default_rng(0))
    stages = partial(plain_projected.stages, X, k, math.isqrt(size), chosen, method is PCKA)
    return Case(
        f"{method.__name__}'s stages",
        name + f", neighbours among {size:,}" * (len(X) > method().max_samples),
        partial(model.fit, X),
        {"NumPy and scikit-learn" if method is PCKA else "scikit-learn": stages},
        same_stages,
        target,
    )


def stage_cases() -> Iterator[Case]:
    yield stage_case("wine", load_wine().data, 3)
    sets = {"20,000 × 100": (planted(20_000, 100, n_dims=20)[0], K)}
    if has_table("avila"):
        sets["avila"] = read_table("avila")[0], 12
    else:
        print("Left out: avila, which is not here (see CONTRIBUTING.md).")
    for name, (X, k) in sets.items():
        for size in (None, len(X)):
            yield stage_case(name, X, k, size, target=10)
    yield stage_case("20,000 × 20", planted(20_000, 20)[0], K, method=PCKA)


def harp_case() -> Case:
    """The baseline stops after the merges; ours goes on to choose among them and to reassign."""
    X, y = planted(1000, 20, n_dims=8)
    ours, peers = partial(HARP(K).fit, X), {"NumPy": partial(plain_projected.harp, X, K)}
    return Case("HARP", "1,000 × 20", ours, peers, as_accurate(y))


def as_accurate(truth):
    def check(ours, labels):
        assert adjusted_rand_score(truth, ours.labels_) >= adjusted_rand_score(truth, labels) - 0.01

    return check


def same_subspaces(ours, counts):
    """ELKI's grid is wider by 1e-4, which can tip a cell."""
    found = np.bincount(np.unique(ours.subspaces_, axis=0).sum(1))[1:]
    np.testing.assert_allclose(found, counts, rtol=0.05, atol=1)


def elki_cases(n, target) -> Iterator[Case]:
    def case(model, X, peer, check):
        feature, name = type(model).__name__, f"{n:,} × 20"
        return Case(feature, name, partial(model.fit, X), {"ELKI": peer}, check, target)

    X, y = planted(n, 20)
    model = PROCLUS(K, n_dims=N_DIMS, random_state=0)
    yield case(model, X, partial(elki.proclus, X, K, N_DIMS, 0), as_accurate(y))
    model = CLIQUE(n_bins=10, density=0.08)
    yield case(model, X, partial(elki.clique_subspaces, X, 10, 0.08), same_subspaces)
    # Two clusters, as the smaller alpha that five need would cost ELKI minutes.
    X, y, _ = make_subspaces(n, 20, 2, n_dims=N_DIMS, random_state=0)
    model = DOC(width=0.1, alpha=0.3, beta=0.4, random_state=0)
    yield case(model, X, partial(elki.doc, X, 0.1, 0.3, 0.4, 0), as_accurate(y))
    X, y = planted(n, 20, rotate=True)
    model = ORCLUS(K, n_dims=N_DIMS, random_state=0)
    yield case(model, X, partial(elki.orclus, X, K, N_DIMS, 0), as_accurate(y))


def cases() -> Iterator[Case]:
    yield from stage_cases()
    yield harp_case()
    if elki.is_installed():
        yield from elki_cases(50_000, 5)
    else:
        print("Left out: PROCLUS, ORCLUS, DOC and CLIQUE, which need the Debian package elki.")
