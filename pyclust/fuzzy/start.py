"""First centres at random, or from what the user gives."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from .._core.arrays import is_dask, map_rows, per_row_argument
from .._core.blocks import Block, Source
from .._core.labels import given_labels
from .._core.validation import check_rows, require_finite
from ..kmeans.start import nearest_center
from .input_space import InputSpace
from .loop import at_rows, refill
from .samples import Sample, Samples
from .space import Centers, Space


def random_start(space: Space, sample: Sample, rng: np.random.Generator) -> Centers:
    """Centres on k distinct random rows."""
    source = sample.source(space)
    rows = rng.choice(source.n_rows, sample.k, replace=False, p=sample.shares())
    return without_repeats(space, source, at_rows(space, source, rows))


def without_repeats(space: Space, source: Source, centers: Centers) -> Centers:
    return refill(space, source, centers, repeats(space, centers))


def repeats(space: Space, centers: Centers, reach: float = 0) -> np.ndarray:
    """Whether each centre has an earlier one within a Q of `reach`."""
    is_close = space.gaps(centers) <= reach
    np.fill_diagonal(is_close, True)
    return is_close.argmax(axis=1) < np.arange(len(is_close))


def given_start(init: Any, space: Space, samples: Samples, m: float) -> Centers:
    """From centres, labels or memberships."""
    training, k, source = samples.training, samples.k, samples.whole.source(space)
    given = init if sparse.issparse(init) else per_row_argument(init, training.rows)
    shape, n_given, n_features = given.shape, training.n_given_rows, source.n_features
    if shape == (k, n_features):
        centers = check_rows(init, "init")
        if isinstance(space, InputSpace):
            return space.at(centers)
        labels = map_rows(partial(nearest_center, centers=centers), source.rows, dtype=np.int32)
        return _from_values(space, source, labels, partial(_marks, k))
    if shape == (n_given,):
        return _from_values(space, source, given_labels(given, k, training), partial(_marks, k))
    if shape == (n_given, k):
        memberships = training.of_kept(given if is_dask(given) else check_rows(init, "init"))
        if is_dask(given):
            require_finite(memberships.astype(float), "init")
        if memberships.min() < 0 or not memberships.any(axis=1).all():
            raise ValueError("The memberships in init must be at least 0, and not all 0 in a row.")
        return _from_values(space, source, memberships, partial(_powers, m))
    raise ValueError(
        f"init must be 'k-means', 'random', centres of shape {k, n_features}, {n_given} labels or "
        f"memberships of shape {n_given, k}, not {f'of shape {shape}' if shape else repr(init)}."
    )


def from_labels(
    space: Space, source: Source, labels: np.ndarray, shares: np.ndarray, k: int
) -> Centers:
    """The means of a sample's clusters, where each row counts by its share."""

    def pulls(block: Block) -> np.ndarray:
        return _marks(k, labels[block.span]) * shares[block.span]

    return refill(space, source, space.average(source, pulls), np.bincount(labels, shares, k) == 0)


def _from_values(
    space: Space, source: Source, values: Any, to_pulls: Callable[[np.ndarray], np.ndarray]
) -> Centers:
    """Weighted means of all rows. `to_pulls` turns a block's values into k × rows weights."""
    total_weight = source.total_weight

    def pulls(block: Block) -> np.ndarray:
        shares = (1 if block.weights is None else block.weights) / total_weight
        return to_pulls(block.state["init"]) * shares

    source.set_state("init", values)
    is_idle = source.sum(lambda block: pulls(block).sum(axis=1)) == 0
    return refill(space, source, space.average(source, pulls), is_idle)


def _marks(k: int, labels: np.ndarray) -> np.ndarray:
    return labels == np.arange(k)[:, None]


def _powers(m: float, memberships: np.ndarray) -> np.ndarray:
    memberships = memberships.astype(np.float64, copy=False)
    return ((memberships / (memberships @ np.ones((memberships.shape[1], 1)))) ** m).T
