"""Step 2: a small mixture for each feature's sparsities, which tells the dense from the sparse.

Every component has the log-density a + b·u + c·v, where (u, v) is (y, y²) for a Gaussian and
(y, log y) for a gamma. Arrays of `terms` hold (a, b, c) by feature and component.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from .._core.blocks import Source
from .._core.pairs import for_each_span
from .._ext.projected import mark_dense, mixture_sums

# As in scikit-learn's GaussianMixture, on standardised values.
_TOLERANCE, _MAX_ITER, _REGULARIZER = 1e-3, 100, 1e-6
_NO_COMPONENT = (-np.inf, 0, 0)
_FLAT = 1e-9  # Sparsities that differ by less than this share are equal but for rounding.


@dataclass
class Mixtures:
    """A value y is dense if the likeliest component at (y − shift) / unit is one of `is_dense`."""

    shift: np.ndarray
    unit: np.ndarray
    terms: np.ndarray
    is_dense: np.ndarray
    is_gamma: bool

    def relevance(self, sparsity: np.ndarray, n_jobs: int | None) -> np.ndarray:
        d = sparsity.shape[1]
        components = np.dstack([self.terms, self.is_dense]).reshape(d, -1)
        fits = np.zeros((2 + components.shape[1], d + -d % 8))
        fits[:, :d] = np.column_stack([self.shift, 1 / self.unit, components]).T
        return Source(sparsity, row_cost=4 * d, n_jobs=n_jobs).per_row(
            lambda block, out: mark_dense(block.rows, fits, self.is_gamma, out), dtype=bool, width=d
        )


def fit_gaussians(sparsity: np.ndarray, n_jobs: int | None) -> Mixtures:
    """Two Gaussians a feature, started from a split at the mean. The lower one is dense."""
    us = np.array(sparsity.T, order="C")
    shift = us.mean(1)
    us -= shift[:, None]
    unit = np.sqrt(np.vecdot(us, us) / us.shape[1])
    varies = unit > _FLAT * shift
    unit[~varies] = 1
    us /= unit[:, None]
    vs = us * us
    sums = _sums_between(us, vs, np.zeros((len(us), 1)))
    sums, _ = _run_em(us, vs, sums, _gaussian_terms, n_jobs)
    means = sums[..., 1] / sums[..., 0]
    is_dense = (means < means[:, ::-1]) & varies[:, None]
    return Mixtures(shift, unit, _gaussian_terms(sums), is_dense, is_gamma=False)


def fit_gammas(sparsity: np.ndarray, n_jobs: int | None) -> Mixtures:
    """One to three gammas a feature, by BIC. Those with the low medians, by MDL, are dense."""
    m, d = sparsity.shape
    unit = sparsity.mean(0)
    varies = unit > 0
    unit[~varies] = 1
    shift = -_REGULARIZER * unit  # Tied values have a sparsity of 0, which has no logarithm.
    us = np.array(((sparsity - shift) / unit).T, order="C")
    vs = np.log(us)
    terms, least = np.empty((d, 3, 3)), np.full(d, np.inf)
    for q in (1, 2, 3):
        # Cuts at even steps of log y, as dense values are many times smaller than the others.
        low, high = np.quantile(vs, [[0.02], [0.98]], axis=1).transpose(0, 2, 1)
        sums = _sums_between(us, vs, np.exp(low + (high - low) * np.arange(1, q) / q))
        if q == 1:
            log_likelihoods = np.vecdot(_gamma_terms(sums), sums)[:, 0]
        else:
            sums, log_likelihoods = _run_em(us, vs, sums, _gamma_terms, n_jobs)
        bic = (3 * q - 1) * np.log(m) - 2 * log_likelihoods
        wins = bic < least
        least[wins], terms[wins] = bic[wins], _NO_COMPONENT
        terms[wins, :q] = np.where(sums[..., :1] >= 1, _gamma_terms(sums), _NO_COMPONENT)[wins]

    is_used = np.isfinite(terms[..., 0]) & varies[:, None]
    rates, shapes = -terms[is_used, 1], terms[is_used, 2] + 1
    medians = special.gammaincinv(shapes, 0.5) / rates * unit[is_used.nonzero()[0]]
    is_dense = np.zeros((d, 3), bool)
    is_dense[is_used] = medians <= shortest_split(medians)
    return Mixtures(shift, unit, terms, is_dense, is_gamma=True)


def shortest_split(values: np.ndarray) -> float:
    """The top of the lower group, where two groups, each coded as a mean and gaps, are shortest."""
    if len(values) < 2:
        return -np.inf
    ordered = np.sort(values)
    steps = ordered / np.median(ordered) * 100  # A code needs a resolution: 1% of the median.

    def bits(group: np.ndarray) -> float:
        return np.log2(1 + (mean := group.mean())) + np.log2(1 + np.abs(group - mean)).sum()

    return ordered[np.argmin([bits(steps[:i]) + bits(steps[i:]) for i in range(1, len(steps))])]


def _sums_between(us: np.ndarray, vs: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """The count, Σu and Σv of the values in each interval that a feature's cuts make."""
    below = np.zeros((len(us), cuts.shape[1] + 2, 3))
    for sums, u, v, own in zip(below, us, vs, cuts, strict=True):
        for i, cut in enumerate([*own, np.inf]):
            inside = (u <= cut).astype(np.float64)
            sums[i + 1] = inside.sum(), inside @ u, inside @ v
    return _never_empty(np.diff(below, axis=1))


def _never_empty(sums: np.ndarray) -> np.ndarray:
    return np.where(sums[..., :1] > 1e-9, sums, (1e-9, 1e-9, -1e-9))


def _run_em(
    us: np.ndarray,
    vs: np.ndarray,
    sums: np.ndarray,
    maximize: Callable[[np.ndarray], np.ndarray],
    n_jobs: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's last sums and log-likelihood. A feature stops when it has converged."""
    d, m = us.shape
    log_likelihoods, moving = np.full(d, -np.inf), np.arange(d)
    for _ in range(_MAX_ITER):
        found, reached = _expect(us, vs, moving, maximize(sums[moving]), n_jobs)
        goes_on = np.abs(reached - log_likelihoods[moving]) >= _TOLERANCE * m
        sums[moving], log_likelihoods[moving] = _never_empty(found), reached
        if not len(moving := moving[goes_on]):
            break
    return sums, log_likelihoods


def _expect(
    us: np.ndarray, vs: np.ndarray, lines: np.ndarray, terms: np.ndarray, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    sums, reached = np.empty(terms.shape), np.empty(len(lines))
    for_each_span(
        lambda span: mixture_sums(us, vs, lines[span], terms[span], sums[span], reached[span]),
        len(lines),
        64 * us.shape[1],
        n_jobs,
    )
    return sums, reached


def _log_shares(sums: np.ndarray) -> np.ndarray:
    return np.log(sums[..., 0] / sums[..., 0].sum(1, keepdims=True))


def _gaussian_terms(sums: np.ndarray) -> np.ndarray:
    mean = sums[..., 1] / sums[..., 0]
    variance = np.maximum(sums[..., 2] / sums[..., 0] - mean**2, 0) + _REGULARIZER
    constant = _log_shares(sums) - (np.log(2 * np.pi * variance) + mean**2 / variance) / 2
    return np.stack([constant, mean / variance, -0.5 / variance], axis=-1)


def _gamma_terms(sums: np.ndarray) -> np.ndarray:
    mean = np.maximum(sums[..., 1] / sums[..., 0], _REGULARIZER)
    gap = np.maximum(np.log(mean) - sums[..., 2] / sums[..., 0], _REGULARIZER)
    # The shape solves log(shape) − ψ(shape) = gap: Minka's estimate, then a step of Newton's.
    shape = (3 - gap + np.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)
    shape -= (np.log(shape) - special.psi(shape) - gap) / (1 / shape - special.zeta(2, shape))
    rate = shape / mean
    constant = _log_shares(sums) + shape * np.log(rate) - special.gammaln(shape)
    return np.stack([constant, -rate, shape - 1], axis=-1)
