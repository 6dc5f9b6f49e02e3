"""How well the fuzzy family's defaults do on hard inputs: `python -m benchmarks.fuzzy_quality`."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score

import pyclust.fuzzy


def nested_topics(seed=0, n=4000):
    """20 clusters in 2 groups, in 128 dimensions."""
    rng = np.random.default_rng(seed)
    topics = rng.integers(0, 20, n)
    centers = 2 * rng.normal(size=(2, 128))[np.arange(20) % 2] + 0.5 * rng.normal(size=(20, 128))
    return centers[topics] + rng.normal(size=(n, 128)), topics


def blobs_with_outliers(seed=0, k=5, d=4, reach=1000.0, n=1900):
    """Separated blobs and their classes, followed by 5% of rows that have no class."""
    rng = np.random.default_rng(seed)
    classes = np.arange(n) % k
    centers = 10.0 * np.column_stack([rng.permutation(k) for _ in range(d)])
    outliers = rng.uniform(-reach, reach, (n // 19, d))
    return np.r_[centers[classes] + rng.normal(size=(n, d)), outliers], classes


def agreement(model, X, classes):
    """The adjusted Rand index on the rows that have a class."""
    return adjusted_rand_score(classes, model.fit(X).labels_[: len(classes)])


def main():
    sets = {
        "Digits": load_digits(return_X_y=True),
        "20 clusters in 2 groups, 128 features": nested_topics(),
        "5 blobs with 5% far outliers": blobs_with_outliers(),
    }
    methods = {"scikit-learn's KMeans, best of 10": lambda *a, **kw: KMeans(*a, n_init=10, **kw)}
    methods |= {name: getattr(pyclust.fuzzy, name) for name in pyclust.fuzzy.__all__}
    print(f"| Method | {' | '.join(sets)} |\n|---{'|--:' * len(sets)}|")
    for name, make in methods.items():
        cells = []
        for X, classes in sets.values():
            models = [make(classes.max() + 1, random_state=seed) for seed in range(5)]
            scores = [agreement(model, X, classes) for model in models]
            cells.append(f"{np.median(scores):.2f} ({min(scores):.2f})")
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
