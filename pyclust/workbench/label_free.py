"""Chooses among clusterings of the same rows without their classes.

No one index serves all shapes of cluster, so the rule first asks which shape the data shows.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logsumexp
from sklearn.decomposition import TruncatedSVD
from sklearn.metrics import calinski_harabasz_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline

from .._core.arguments import is_auto
from .._core.blocks import sample_indices
from ..distances import pairwise_distances
from ..planes import KPC, PlaneClusterer
from ..planes.starts.graph import CutScore
from ..planes.starts.mixture import MixtureScore
from ..planes.starts.sample import discrete_blur
from ..projected import DOC, HARP, ORCLUS, PCCSGMM, PCKA, PROCLUS
from .runner import Record
from .scores import count_clusters
from .splits import Data

RULES = ("likelihood", "cut", "variance-ratio")

_SAMPLED_ROWS, _SPARSE_AXES = 2000, 100
_ALONG_AXES = (DOC, HARP, PCCSGMM, PCKA, PROCLUS)
_LIKELIHOOD_MARGIN = 0.05  # per row; smaller gains came with worse labels as often as with better
_MOST_CUT, _LEAST_STRAYS, _LEAST_SIZE, _MOST_UNLABELLED = 0.005, 0.05, 0.1, 0.1


class Judge:
    """Measures labellings on one sample of the rows."""

    def __init__(self, data: Data) -> None:
        self._sampled = sample_indices(len(data), _SAMPLED_ROWS, np.random.default_rng(0))
        self._given = data.rows[self._sampled]
        weights = np.ones(len(data)) if data.weights is None else data.weights
        self._weights = weights[self._sampled] / weights[self._sampled].max()

    def measure(self, model: Any, labels: np.ndarray) -> Record:
        """The indices that the rules go by, and the `shape` of cluster that this fit speaks for."""
        sample = self._sample
        if isinstance(model, Pipeline):
            if len(model) > 1:
                sample = _Sample(model[:-1].transform(self._given), self._weights)
            model = model[-1]
        sampled = labels[self._sampled]
        # Numbered as they first appear, so that equal clusterings tie to the last bit.
        numbers = pd.factorize(np.append([-1], sampled).clip(-1))[0][1:] - 1
        labels, k = numbers.astype(np.int32), count_clusters(sampled)
        if k < 2 or k >= len(labels) - 1:
            return {}
        record: Record = {
            "variance_ratio": sample.variance_ratio(labels),
            "cut": sample.cut(labels, k),
        }
        is_linear = isinstance(model, PlaneClusterer) and model.kernel is None
        if isinstance(model, _ALONG_AXES):
            return record | {"likelihood": sample.axis_likelihood(labels, k), "shape": "flat"}
        if is_linear or isinstance(model, ORCLUS):
            record["likelihood"] = sample.likelihood(labels, k)
            if not is_linear or sample.is_planar(model):
                return record | {"shape": "flat"}
        is_curved = record["cut"] <= _MOST_CUT and sample.is_sizeable_and_not_round(labels, k)
        return record | {"shape": "curved" if is_curved else "round"}

    @cached_property
    def _sample(self) -> "_Sample":
        return _Sample(self._given, self._weights)


def choose(fits: pd.DataFrame, rule: str) -> tuple[int | None, str]:
    """The position of the best of the measured fits, and the rule used. The earliest wins ties."""
    fits = fits.reindex(columns=["variance_ratio", "cut", "likelihood", "shape", "n_found"])
    likelihoods = fits["likelihood"].where(fits["likelihood"] > -np.inf)
    curved = fits[fits["shape"] == "curved"]
    if rule not in RULES:
        if (fits["shape"] == "flat").any() and likelihoods.notna().any():
            rule = "likelihood"
        elif len(curved):
            rule, fits = "cut", curved[curved["n_found"] == curved["n_found"].max()]
        else:
            rule = "variance-ratio"
    merits = {
        "likelihood": likelihoods.clip(upper=likelihoods.max() - _LIKELIHOOD_MARGIN),
        "cut": -fits["cut"],
        "variance-ratio": fits["variance_ratio"],
    }[rule]
    return (int(merits.idxmax()) if merits.notna().any() else None), rule


class _Sample:
    """Labels here run from 0 to k − 1, with −1 for a row in no cluster."""

    def __init__(self, rows: Any, weights: np.ndarray) -> None:
        if sparse.issparse(rows) and min(rows.shape) > _SPARSE_AXES:
            rows = TruncatedSVD(_SPARSE_AXES, random_state=0).fit_transform(rows)
        rows = np.asarray(rows.toarray() if sparse.issparse(rows) else rows, np.float64)
        rows = rows - rows[0]
        self._rows = np.ascontiguousarray(rows / (np.abs(rows).max() or 1.0))
        self._weights = weights
        self._cuts: dict[int, CutScore] = {}
        self._mixtures: dict[int, MixtureScore] = {}
        self._planar: dict[int, bool] = {}

    def variance_ratio(self, labels: np.ndarray) -> float:
        """Calinski and Harabasz's, which scikit-learn takes for 1 where it is infinite."""
        ratio = float(calinski_harabasz_score(self._rows, labels))
        return math.inf if ratio == 1 else ratio

    def cut(self, labels: np.ndarray, k: int) -> float:
        """The share of a row's ten nearest neighbours that lie outside its cluster, on average."""
        if k not in self._cuts:
            self._cuts[k] = CutScore(self._rows, self._weights, k)
        return -self._cuts[k](labels) / k

    def likelihood(self, labels: np.ndarray, k: int) -> float:
        if k not in self._mixtures:
            blur = discrete_blur(self._rows, k)
            self._mixtures[k] = MixtureScore(self._rows, self._weights, k, blur)
        d = self._rows.shape[1]
        return self._mixtures[k](labels) - self._penalty(k * (d + 1) * (d + 2) // 2)

    def axis_likelihood(self, labels: np.ndarray, k: int) -> float:
        rows = self._rows[:, self._rows.std(0) > 0]
        rows = rows / rows.std(0)
        gaussians = GaussianNB(var_smoothing=1e-4).fit(rows, labels, self._weights)
        per_row = logsumexp(gaussians.predict_joint_log_proba(rows), axis=1)
        mean = float(np.average(per_row, weights=self._weights))
        return mean - self._penalty(k * (2 * rows.shape[1] + 1))

    def is_planar(self, model: PlaneClusterer) -> bool:
        """What `init="auto"` finds."""
        if is_auto(model.init):
            return model.init_ == "planes"
        if (k := model.n_clusters) not in self._planar:
            start = KPC(k, random_state=0).start(self._rows, self._weights)
            self._planar[k] = start.name == "planes"
        return self._planar[k]

    def is_sizeable_and_not_round(self, labels: np.ndarray, k: int) -> bool:
        """Whether no cluster is a speck, and some rows are nearer to another cluster's mean."""
        n_unlabelled, *sizes = np.bincount(labels + 1)
        n = len(labels)
        if n_unlabelled > _MOST_UNLABELLED * n or min(sizes) < _LEAST_SIZE * n / k:
            return False
        means = np.array([self._rows[labels == cluster].mean(0) for cluster in range(k)])
        nearest = pairwise_distances(self._rows, means).argmin(1)
        return bool((nearest != labels)[labels >= 0].mean() > _LEAST_STRAYS)

    def _penalty(self, n_parameters: int) -> float:
        """BIC's, per row."""
        return n_parameters * math.log(len(self._rows)) / (2 * len(self._rows))
