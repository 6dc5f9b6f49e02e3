"""Rows scattered on planes that cross."""

from collections.abc import Sequence

import numpy as np

from .._core.arguments import Seed, check_integer, check_number, check_seed


def make_planes(
    n_samples: int | Sequence[int] = 600,
    n_features: int = 3,
    n_planes: int = 3,
    *,
    noise: float = 0.02,
    outliers: float = 0.0,
    random_state: Seed = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Square patches of randomly turned planes, which all pass near the origin and so cross.

    Parameters
    ----------
    n_samples : int, or one int for each plane
        The rows on the planes. A list sets the number of planes too.
    noise : float
        The deviation across a plane. That along it, the spread, is 1.
    outliers : float
        Adds this share of far rows, 5 to 20 times as far out as the others, labelled −1.

    Returns
    -------
    X : (n, n_features) array
    labels : (n,) array
    planes : (n_planes, n_features + 1) array
        Each true plane as a unit normal w followed by b, where w·x + b = 0.
    """
    d = check_integer("n_features", n_features)
    check_number("noise", noise, least=0)
    if np.ndim(n_samples) == 0:
        n, k = check_integer("n_samples", n_samples), check_integer("n_planes", n_planes)
        sizes = [n // k + (plane < n % k) for plane in range(k)]
    else:
        sizes = [check_integer("n_samples", size) for size in np.asarray(n_samples)]
    n_outliers = round(check_number("outliers", outliers, least=0) * sum(sizes))
    rng = np.random.default_rng(check_seed(random_state))

    groups, planes = [], []
    for size in sizes:
        axes = np.linalg.qr(rng.standard_normal((d, d)))[0].T
        middle = rng.normal(0, 0.3, d)
        local = np.c_[rng.normal(0, noise, size), rng.uniform(-(3**0.5), 3**0.5, (size, d - 1))]
        groups.append(middle + local @ axes)
        planes.append([*axes[0], -axes[0] @ middle])
    far = rng.standard_normal((n_outliers, d))
    far *= rng.uniform(5, 20, (n_outliers, 1)) * d**0.5 / np.linalg.norm(far, axis=1, keepdims=True)

    labels = np.repeat([*range(len(sizes)), -1], [*sizes, n_outliers])
    order = rng.permutation(len(labels))
    return np.concatenate([*groups, far])[order], labels[order], np.array(planes)
