"""The fuzzy and kernel methods as an expert would write them in NumPy.

They are the baselines of the benchmarks, and the references of the tests. Matrices are k × n, so
that sums over the clusters run along whole rows. Each function updates the centres `n_iter` times,
and returns the n × k memberships at the last centres, with the objective.
"""

import numpy as np
from sklearn.utils.extmath import row_norms


def share_out(losses, m):
    """Memberships u, and uᵐ."""
    if m == 1:
        hard = (losses.argmin(axis=0) == np.arange(len(losses))[:, None]).astype(float)
        return hard, hard
    np.maximum(losses, 1e-30, out=losses)
    u = 1 / losses if m == 2 else (losses.min(axis=0) / losses) ** (1 / (m - 1))
    u /= u.sum(axis=0)
    return u, u**m


def weigh(squares, m, beta):
    """Memberships, the rows' pulls on the centres, and the objective."""
    if beta is None:
        u, pulls = share_out(squares, m)
        return u, pulls, np.vdot(pulls, squares)
    damping = np.exp(-beta * squares)
    losses = 1 - damping
    u, pulls = share_out(losses, m)
    objective = np.vdot(pulls, losses)
    pulls *= damping
    return u, pulls, objective


def input_centers(X, centers, m, n_iter, beta=None, gaussians=()):
    """`gaussians` lists pairs of a weight and a width; with none, Q is the squared distance."""
    if isinstance(X, np.ndarray):
        mean = X.mean(axis=0)
        X, centers = X - mean, centers - mean
    norms = row_norms(X, squared=True)
    for step in range(n_iter + 1):
        squares = (-2 * centers) @ X.T
        squares += norms
        squares += np.einsum("ij,ij->i", centers, centers)[:, None]
        if gaussians:
            total = slopes = None
            for weight, sigma in gaussians:
                term = np.exp(squares * (-0.5 / sigma**2))
                term *= 2 * weight
                slopes = term / sigma**2 if slopes is None else slopes + term / sigma**2
                total = term if total is None else total + term
            squares = np.subtract(2 * sum(weight for weight, _ in gaussians), total, out=total)
        u, pulls, objective = weigh(squares, m, beta)
        if step < n_iter:
            if gaussians:
                pulls *= slopes
            centers = pulls @ X / pulls.sum(axis=1)[:, None]
    return u.T, objective


def feature_centers(K, pulls, m, n_iter, beta=None):
    """Exact, from the whole kernel matrix and the first k × n pulls."""
    for _ in range(n_iter + 1):
        pulls = pulls / pulls.sum(axis=1)[:, None]
        products = pulls @ K
        squares = K.diagonal() - 2 * products + np.einsum("ij,ij->i", pulls, products)[:, None]
        u, pulls, objective = weigh(squares, m, beta)
    return u.T, objective


def landmark_centers(K, chosen, diagonal, pulls, m, n_iter, beta=None):
    """`K` is the kernel between the rows and the `chosen` ones, whose span holds the centres."""
    values, vectors = np.linalg.eigh(K[chosen])
    kept = values > 1e-10 * values[-1]
    root = vectors[:, kept] / np.sqrt(values[kept])
    for _ in range(n_iter + 1):
        centers = pulls @ K @ root / pulls.sum(axis=1)[:, None]
        squares = (-2 * centers @ root.T) @ K.T
        squares += diagonal
        squares += np.einsum("ij,ij->i", centers, centers)[:, None]
        u, pulls, objective = weigh(squares, m, beta)
    return u.T, objective
