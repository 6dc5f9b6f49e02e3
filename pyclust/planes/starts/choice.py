"""Turns the `init` argument into labels."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from ..._core.arguments import check_choice
from ..._core.arrays import beside, collect, cycle, map_rows, per_row_argument, take
from ..._core.base import TrainingSet
from ..._core.blocks import Block, Source, sample_indices
from ..._core.labels import given_labels
from ..._core.threads import resolve_jobs
from ...kmeans.start import kmeans_centers, nearest_center
from ...neighbors import nearest_neighbors
from .. import passes
from ..assignment import Rule
from ..model import PlaneModel
from .candidates import Effort
from .graph import CutScore
from .mixture import MixtureScore
from .nng import nng_labels
from .sample import Standardized, discrete_blur
from .search import PlaneSearch

_NAMES = ("auto", "nng", "k-means", "planes", "random")
_SEARCHED_ROWS, _SCORED_ROWS = 8192, 2000
_ROWS_PER_CLUSTER = 50  # the least that a sample gives to each of very many clusters
_MOST_SEARCHED_FEATURES, _MOST_SEARCHED_PLANES = 50, 64
_MOST_CHEAP_FEATURES = 10  # With more, clusters that lie well apart are not worth a search.
_MOST_SHUFFLED = 1_000_003  # Random labels repeat after so many rows.
# The planes win if they beat k-means by this log-likelihood, and rows are this close to just one.
_LEAST_GAIN, _MOST_RATIO = 0.15, 0.22

Labeller = Callable[[np.ndarray], np.ndarray]


class Start(NamedTuple):
    labels: Any
    name: str


@dataclass
class Starter:
    """The starts of one fit. They look at `rows`: the user's own, not their kernel features."""

    rows: Any
    weights: Any
    k: int
    training: TrainingSet
    rule: Rule
    has_kernel: bool
    n_neighbors: int
    n_jobs: int | None

    def start(self, init: Any) -> Start:
        """A new int32 array of labels, and the name of the start that gave it."""
        if not isinstance(init, str):
            return Start(_given_labels(init, self.k, self.training), "labels")
        check_choice("init", init, _NAMES)
        rows, k = self.rows, self.k
        if k == 1 and not self._leaves_rows_out:
            return Start(cycle(np.zeros(1, np.int32), rows), init)
        if init == "random":
            shuffled = self.training.rng.permutation(min(len(rows), _MOST_SHUFFLED))
            return Start(cycle(shuffled.astype(np.int32) % k, rows), init)
        if init == "nng":
            labels = nng_labels(collect(rows, 'init="nng"'), k, self.n_neighbors, self.n_jobs)
            return Start(beside(rows, labels), init)
        if init == "auto":
            labeller, init = self._best_on_graph() if self.has_kernel else self._best_as_mixture()
        else:
            labeller = self._kmeans() if init == "k-means" else self._planes(slice(None))[0]
        return Start(
            map_rows(partial(_label, labeller, k, self.n_jobs), rows, dtype=np.int32), init
        )

    def score(self, source: Source) -> float:
        """How good the labels in the blocks are, judged on a sample; more is better."""
        if self.rule.max_distance is not None and not self.rule.trim:
            return source.sum(passes.labelled_weight) / source.total_weight
        labels = source.state_at("labels", self._scored_numbers)
        if self.has_kernel:
            return self._cut(labels)
        # With no more rows than features, no cluster is a Gaussian.
        is_wide = np.bincount(labels + 1).max() <= self._n_varying
        return -math.inf if is_wide else self._mixture(labels)

    @cached_property
    def blur(self) -> np.ndarray:
        return discrete_blur(self._scored[0], self.k)

    @property
    def _leaves_rows_out(self) -> bool:
        return self.rule.max_distance is not None or bool(self.rule.trim)

    def _draw(self, size: int) -> np.ndarray | slice:
        size = max(size, _ROWS_PER_CLUSTER * self.k)
        return sample_indices(len(self.rows), size, self.training.rng)

    def _take(self, indices: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        rows = take(self.rows, indices)
        weights = np.ones(len(rows)) if self.weights is None else take(self.weights, indices)
        return rows, weights / weights.max()

    @cached_property
    def _searched(self) -> tuple[np.ndarray, np.ndarray]:
        return self._take(self._draw(_SEARCHED_ROWS))

    @cached_property
    def _scored_numbers(self) -> np.ndarray | slice:
        return self._draw(_SCORED_ROWS)

    @cached_property
    def _scored(self) -> tuple[np.ndarray, np.ndarray]:
        return self._take(self._scored_numbers)

    @cached_property
    def _n_varying(self) -> int:
        """The columns that are not constant."""
        rows = self._scored[0]
        return int(np.count_nonzero((rows != rows[0]).any(0)))

    @cached_property
    def _mixture(self) -> MixtureScore:
        return MixtureScore(*self._scored, self.k, self.blur)

    @cached_property
    def _cut(self) -> CutScore:
        return CutScore(*self._scored, self.k)

    def _kmeans(self) -> Labeller:
        rows, weights = self._searched
        weighted = None if self.weights is None else weights
        centers = kmeans_centers(rows, weighted, self.k, self.training.rng, n_jobs=self.n_jobs)
        return lambda rows: nearest_center(rows, centers)

    def _planes(self, columns: np.ndarray | slice) -> tuple[Labeller, Callable[[], float]]:
        """The labeller of a search in some columns, and a function that gives its crispness."""
        rows, weights = self._searched
        limit = None if self.has_kernel else self.rule.max_distance
        standard = Standardized.of(
            np.ascontiguousarray(rows[:, columns]),
            weights,
            drop_flat=self.k > 1,
            may_balance=limit is None,
        )
        width = None if limit is None else min(max(limit / standard.coordinates.unit, 1e-9), 1e3)
        effort = Effort.at(
            len(self.rows), standard.rows.shape[1] - 1, self.k, self._leaves_rows_out
        )
        search = PlaneSearch(
            standard.rows,
            weights,
            self.k,
            self.training.rng,
            effort,
            self._leaves_rows_out,
            width,
            resolve_jobs(self.n_jobs),
        )
        planes = search.run()
        compared = standard.coordinates.for_passes(planes)
        cutoff = search.reach() if self._leaves_rows_out else math.inf
        model = PlaneModel(None, standard.frame, compared, compared, cutoff)
        return (
            lambda rows: model.labels(np.ascontiguousarray(rows[:, columns]), n_jobs=1),
            lambda: search.crispness(planes),
        )

    def _best_as_mixture(self) -> tuple[Labeller, str]:
        if self._leaves_rows_out:
            return self._planes(slice(None))[0], "planes"
        kmeans, rows = self._kmeans(), self._scored[0]
        n, d = len(rows), self._n_varying
        if d > _MOST_SEARCHED_FEATURES or self.k > _MOST_SEARCHED_PLANES or n <= 2 * self.k * d:
            return kmeans, "k-means"
        labels = kmeans(rows)
        if d > _MOST_CHEAP_FEATURES and self._mixture.are_well_apart(labels):
            return kmeans, "k-means"
        is_continuous = self.blur == 0
        if is_continuous.any() and d > 1:
            # One column alone holds no planes, but it may follow the discrete ones.
            takes_all = is_continuous.all() or is_continuous.sum() == 1
            planes, crispness = self._planes(slice(None) if takes_all else is_continuous)
            gain = self._mixture(planes(rows)) - self._mixture(labels)
            by_chance = 1.2 * self.k * d * math.log(n) / n  # A search fits planes to noise too.
            if gain > _LEAST_GAIN + by_chance and crispness() < _MOST_RATIO:
                return planes, "planes"
        return kmeans, "k-means"

    def _best_on_graph(self) -> tuple[Labeller, str]:
        rows = self._scored[0]
        labels, name = self._cut.separate_parts(), "nng"
        if labels is None:
            candidates = {
                "k-means": self._kmeans()(rows),
                "nng": nng_labels(rows, self.k, self.n_neighbors, self.n_jobs),
                "spectral": self._cut.spectral_labels(self.training.rng),
            }
            name, labels = max(candidates.items(), key=lambda pair: self._cut(pair[1]))
        return lambda others: labels[nearest_neighbors(rows, 1, others, n_jobs=1)[1][:, 0]], name


def _label(labeller: Labeller, k: int, n_jobs: int | None, rows: np.ndarray) -> np.ndarray:
    def label(block: Block, out: np.ndarray) -> None:
        out[:] = labeller(block.rows)

    source = Source(rows, row_cost=k * rows.shape[1] + 32, n_jobs=n_jobs)
    return source.per_row(label, dtype=np.int32)


def _given_labels(init: Any, k: int, training: TrainingSet) -> Any:
    labels = per_row_argument(init, training.rows)
    n_rows = training.n_given_rows
    if labels.shape != (n_rows,):
        raise ValueError(
            f"init must be one of {', '.join(map(repr, _NAMES))}, or one label for each of the "
            f"{n_rows} rows, not an array of shape {labels.shape}."
        )
    return given_labels(labels, k, training)
