"""Projected clustering, beside ELKI and beside PCCSGMM's steps built from scikit-learn."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score

from pyclust import CLIQUE, DOC, ORCLUS, PCCSGMM, PROCLUS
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


def stage_cases() -> Iterator[Case]:
    sets = {"wine": (load_wine().data, 3, None)}
    if has_table("avila"):
        sets["avila"] = read_table("avila")[0], 12, 10
    else:
        print("Left out: avila, which is not here (see CONTRIBUTING.md).")
    sets["20,000 × 100"] = make_subspaces(20_000, 100, K, n_dims=20, random_state=0)[0], K, 10
    for name, (X, k, target) in sets.items():
        for size in sorted({min(len(X), PCCSGMM().max_samples), len(X)}):
            model = PCCSGMM(k, refine=False, max_samples=size, random_state=0)
            chosen = sample_indices(len(X), size, np.random.default_rng(0))
            yield Case(
                "PCCSGMM's stages",
                name + f", neighbours among {size:,}" * (target is not None),
                partial(model.fit, X),
                {"scikit-learn": partial(plain_projected.stages, X, k, math.isqrt(size), chosen)},
                same_stages,
                target,
            )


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

    planted = partial(make_subspaces, n, 20, K, n_dims=N_DIMS, random_state=0)
    X, y, _ = planted()
    model = PROCLUS(K, n_dims=N_DIMS, random_state=0)
    yield case(model, X, partial(elki.proclus, X, K, N_DIMS, 0), as_accurate(y))
    model = CLIQUE(n_bins=10, density=0.08)
    yield case(model, X, partial(elki.clique_subspaces, X, 10, 0.08), same_subspaces)
    # Two clusters, as the smaller alpha that five need would cost ELKI minutes.
    X, y, _ = make_subspaces(n, 20, 2, n_dims=N_DIMS, random_state=0)
    model = DOC(width=0.1, alpha=0.3, beta=0.4, random_state=0)
    yield case(model, X, partial(elki.doc, X, 0.1, 0.3, 0.4, 0), as_accurate(y))
    X, y, _ = planted(rotate=True)
    model = ORCLUS(K, n_dims=N_DIMS, random_state=0)
    yield case(model, X, partial(elki.orclus, X, K, N_DIMS, 0), as_accurate(y))


def cases() -> Iterator[Case]:
    yield from stage_cases()
    if elki.is_installed():
        yield from elki_cases(50_000, 5)
    else:
        print("Left out: PROCLUS, ORCLUS, DOC and CLIQUE, which need the Debian package elki.")
