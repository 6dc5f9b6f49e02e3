"""Generated rows that several suites share."""

from functools import partial

import numpy as np
from scipy import sparse
from sklearn.datasets import load_sample_images
from sklearn.feature_extraction.image import extract_patches_2d
from sklearn.feature_extraction.text import TfidfTransformer


def overlapping(n: int, d: int, k: int, dtype: type = np.float32) -> np.ndarray:
    """k clusters, with variances that fall off along random axes as those of embeddings do."""
    rng = np.random.default_rng(0)
    rows = rng.standard_normal((n, d), dtype)
    rows += (4 / d**0.5 * rng.standard_normal((k, d), dtype))[rng.integers(k, size=n)]
    axes = np.linalg.qr(rng.normal(size=(d, d)))[0] * np.arange(1, d + 1)[:, None] ** -0.5
    return rows @ axes.astype(dtype)


def separated(n: int, d: int, k: int, dtype: type = np.float32) -> np.ndarray:
    rng = np.random.default_rng(0)
    centers = rng.uniform(-10, 10, (k, d)).astype(dtype)
    return centers[rng.integers(k, size=n)] + rng.standard_normal((n, d), dtype)


def shapeless(n: int, d: int, k: int, dtype: type = np.float32) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((n, d), dtype)


def patches(n: int, side: int) -> np.ndarray:
    cut = partial(extract_patches_2d, patch_size=(side, side), max_patches=n // 2, random_state=0)
    pieces = np.concatenate([cut(image) for image in load_sample_images().images])
    return pieces.reshape(n, -1).astype(np.float32) / 255


def documents(n: int, n_words: int, n_topics: int) -> sparse.csr_matrix:
    """TF-IDF of 150-word texts. Words follow Zipf's law, a fifth in their topic's own order."""
    rng = np.random.default_rng(0)
    ranks = (n_words ** rng.random((n, 150))).astype(int) - 1
    orders = rng.permuted(np.tile(np.arange(n_words), (n_topics, 1)), axis=1)
    topical = orders[rng.integers(n_topics, size=(n, 1)), ranks]
    words = np.where(rng.random(ranks.shape) < 0.2, topical, ranks).ravel()
    entries = np.ones(words.size), (np.arange(n).repeat(150), words)
    return TfidfTransformer().fit_transform(sparse.csr_matrix(entries, shape=(n, n_words)))
