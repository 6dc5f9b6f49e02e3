"""First centres at random, or from what the user gives."""

from typing import Any

import numpy as np

from .._core.blocks import Block, Source
from .._core.validation import check_rows
from ..kmeans.start import nearest_center
from .input_space import InputSpace
from .loop import at_rows, refill
from .samples import Sample
from .space import Centers, Space


def random_start(space: Space, sample: Sample, rng: np.random.Generator) -> Centers:
    """Centres on k distinct random rows."""
    source = sample.source(space)
    rows = rng.choice(source.n_rows, sample.k, replace=False, p=sample.shares())
    return without_repeats(space, source, at_rows(space, source, rows))


def without_repeats(space: Space, source: Source, centers: Centers) -> Centers:
    return refill(space, source, centers, np.tril(space.gaps(centers) == 0, -1).any(axis=1))


def given_start(init: Any, space: Space, whole: Sample, kept: Any, m: float) -> Centers:
    """From centres, labels or memberships. `kept` marks the rows of X that are in `whole`."""
    k, (n_rows, n_features) = whole.k, whole.rows.shape
    n_given, rows = (n_rows, slice(None)) if kept is None else (len(kept), kept)
    source, shape = whole.source(space), np.shape(init)
    if shape == (k, n_features):
        centers = check_rows(init, "init")
        if isinstance(space, InputSpace):
            return space.at(centers)
        labels = np.concatenate(source.map(lambda block: nearest_center(block.rows, centers)))
        return from_labels(space, source, labels, whole.shares(), k)
    if shape == (n_given,):
        labels = np.asarray(init)
        if labels.dtype.kind not in "iu" or labels.min() < 0 or labels.max() >= k:
            raise ValueError(f"The labels in init must be integers from 0 to {k - 1}.")
        return from_labels(space, source, labels[rows], whole.shares(), k)
    if shape == (n_given, k):
        memberships, shares = check_rows(init, "init")[rows], whole.shares()
        if memberships.min() < 0 or not memberships.any(axis=1).all():
            raise ValueError("The memberships in init must be at least 0, and not all 0 in a row.")

        def pulls(block: Block) -> np.ndarray:
            some = memberships[block.span].astype(np.float64, copy=False)
            return ((some / (some @ np.ones((k, 1)))) ** m).T * shares[block.span]

        return refill(space, source, space.average(source, pulls), ~memberships.any(axis=0))
    raise ValueError(
        f"init must be 'k-means', 'random', centres of shape {k, n_features}, {n_given} labels or "
        f"memberships of shape {n_given, k}, not {f'of shape {shape}' if shape else repr(init)}."
    )


def from_labels(
    space: Space, source: Source, labels: np.ndarray, shares: np.ndarray, k: int
) -> Centers:
    def pulls(block: Block) -> np.ndarray:
        return (labels[block.span] == np.arange(k)[:, None]) * shares[block.span]

    return refill(space, source, space.average(source, pulls), np.bincount(labels, shares, k) == 0)
