"""Prints the tables of docs/kmeans.md: how good the optima of a default KMeans are."""

import numpy as np
from sklearn import cluster

from pyclust import KMeans

from .data import has_table, read_table
from .inputs import documents, overlapping, patches, separated
from .suites.kmeans import generated

SEEDS = range(20)


def compare_inertia(name: str, rows: np.ndarray, k: int) -> None:
    # Scored by our exact pass, as scikit-learn adds the inertia of float32 rows in float32.
    judge = KMeans(k, random_state=0).fit(rows)
    judge.cluster_centers_ = cluster.KMeans(k, n_init=10, random_state=0).fit(rows).cluster_centers_
    ours = np.array([KMeans(k, random_state=seed).fit(rows).inertia_ for seed in SEEDS])
    excess = ours / -judge.score(rows) - 1
    cells = name, f"{np.median(excess):+.2%}", f"{excess.max():+.2%}", (excess <= 0.001).sum()
    print("| {} | {} | {} | {} |".format(*cells), flush=True)


def count_complete_fits(n: int, d: int, k: int) -> None:
    """Unit normal clusters of unequal sizes, on distinct points of a grid with step 10."""
    rng = np.random.default_rng(0)
    side = int(np.ceil((2 * k) ** (1 / d)))
    means = 10.0 * np.transpose(np.unravel_index(rng.choice(side**d, k, False), (side,) * d))
    rows = means[rng.choice(k, n, p=rng.dirichlet(np.full(k, 5)))] + rng.normal(size=(n, d))
    ours, theirs = (
        sum(len(set(cls(k, random_state=seed).fit(rows).predict(means))) == k for seed in SEEDS)
        for cls in (KMeans, cluster.KMeans)
    )
    print(f"| {n:,} × {d}, k = {k} | {ours} | {theirs} |", flush=True)


def main() -> None:
    print("| Input | Median | Worst | Seeds within 0.1% |\n|---|--:|--:|--:|")
    compare_inertia(*generated(overlapping, 200_000, 16, 32, np.float32))
    compare_inertia(*generated(separated, 100_000, 64, 100, np.float32))
    compare_inertia("image patches, 100,000 × 48, k = 32", patches(100_000, 4), 32)
    compare_inertia("TF-IDF, 20,000 × 30,000, k = 20", documents(20_000, 30_000, 20), 20)
    for name, k in [("avila", 12), ("avila", 50), ("room_scan", 12), ("room_scan", 50)]:
        if has_table(name):
            compare_inertia(f"{name}, k = {k}", read_table(name)[0], k)
    print("\n| Input | KMeans | scikit-learn |\n|---|--:|--:|")
    for shape in [(5_000, 2, 50), (100_000, 2, 100), (3_000, 16, 100), (50_000, 16, 50)]:
        count_complete_fits(*shape)


if __name__ == "__main__":
    main()
