"""The accuracy tables of docs/projected.md: `python -m benchmarks.projected_quality [TABLE]`."""

import sys
from functools import partial

import numpy as np
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.preprocessing import scale

from pyclust import CLIQUE, DOC, HARP, ORCLUS, PCCSGMM, PCKA, PROCLUS
from pyclust.datasets import make_subspaces
from pyclust.metrics import subspace_f1

from . import elki
from .data import has_table, read_table

SEEDS = range(100, 110)
UNEQUAL = {
    "n_samples": [900, 500, 300, 200, 100],
    "noise": [0.01, 0.05, 0.02, 0.04, 0.03],
    "outliers": 0.05,
}


def show(*cells):
    print("|", " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells), "|")


def header(*names):
    print()
    show(*names)
    print("|---" * len(names) + "|")


def ari(y, labels):
    """Over the rows that were planted in a cluster."""
    return adjusted_rand_score(y[y >= 0], labels[y >= 0])


def planted():
    header(
        *["Features", "Relevant", "Clusters", "ARI", "Worst ARI", "ARI with outliers as a class"],
        *["Subspace F1", "ARI, `refine=False`", "ARI, k-means"],
    )
    for d, n_dims in [(20, 2), (20, 6), (50, 5), (100, 20), (200, 20), (200, 60)]:
        for kind, options in [("equal", {"n_samples": 2000}), ("unequal", UNEQUAL)]:
            make = partial(make_subspaces, n_features=d, n_clusters=5, n_dims=n_dims, **options)
            scores = np.array([score_planted(*make(random_state=seed), seed) for seed in SEEDS])
            show(d, n_dims, kind, scores[:, 0].mean(), scores[:, 0].min(), *scores.mean(0)[1:])


def score_planted(X, y, subspaces, seed):
    model = PCCSGMM(5, random_state=seed).fit(X)
    rivals = PCCSGMM(5, refine=False, random_state=seed), KMeans(5, random_state=seed)
    return [
        ari(y, model.labels_),
        adjusted_rand_score(y, np.where(model.outlier_mask_, -1, model.labels_)),
        subspace_f1(subspaces, model.subspaces_),
        *(ari(y, rival.fit_predict(X)) for rival in rivals),
    ]


def real():
    header("Set", "Columns", "PCCSGMM", "k-means", "PCCSGMM, `refine=False`")
    nmi = partial(normalized_mutual_info_score, average_method="geometric")
    for name in filter(has_table, ["heart", "wine", "image", "seeds", "wireless", "avila"]):
        raw, y = read_table(name)
        for columns, X in [("raw", raw), ("standardised", scale(raw))]:
            scores = [
                [nmi(y, cls(y.max() + 1, random_state=seed).fit_predict(X)) for seed in SEEDS]
                for cls in (PCCSGMM, KMeans, partial(PCCSGMM, refine=False))
            ]
            show(name, columns, *np.mean(scores, axis=1))


def elki_clique(X, n_bins, density, seed):
    """Labels by the rule of `merge_projections=False`, from ELKI's clusters."""
    labels, (clusters, seconds) = np.full(len(X), -1), elki.clique(X, n_bins, density)
    for label, (_, rows) in enumerate(sorted(clusters, key=lambda c: (c[0], len(c[1])))):
        labels[rows] = label
    return labels, seconds


def others():
    header("Method", "Data", "ARI", "Worst ARI", "ELKI's ARI")
    unmerged = CLIQUE(density=0.03, merge_projections=False)
    clique = unmerged, partial(elki_clique, n_bins=10, density=0.03)
    for model, peer, options in [
        (PCKA(5), None, {}),
        (PCKA(5, refine=False), None, {}),
        (PROCLUS(5, n_dims=5), partial(elki.proclus, k=5, n_dims=5), {}),
        (ORCLUS(5, n_dims=5), partial(elki.orclus, k=5, n_dims=5), {"rotate": True}),
        (DOC(width=0.1), partial(elki.doc, width=0.1, alpha=0.1, beta=0.4), {}),
        (HARP(5), None, {}),
        (*clique, {"n_dims": 3, "noise": 0.005}),
        (*clique, {}),
        (CLIQUE(density=0.03), None, {}),
    ]:
        ours, theirs = [], []
        for seed in SEEDS:
            X, y, _ = make_subspaces(2000, 20, 5, random_state=seed, **options)
            seeded = {"random_state": seed} if hasattr(model, "random_state") else {}
            ours.append(ari(y, clone(model).set_params(**seeded).fit_predict(X)))
            if peer and elki.is_installed():
                theirs.append(ari(y, peer(X, seed=seed)[0]))
        data = ", ".join(f"`{key}={value}`" for key, value in options.items())
        show(f"`{model!r}`", data, np.mean(ours), min(ours), np.mean(theirs) if theirs else "")


if __name__ == "__main__":
    TABLES = {table.__name__: table for table in (planted, real, others)}
    for name in sys.argv[1:] or TABLES:
        TABLES[name]()
