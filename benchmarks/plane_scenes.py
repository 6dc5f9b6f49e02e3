"""Planar scenes for the benchmarks and the tests."""

import numpy as np


def box(n=6000, noise=0.003, seed=0):
    """Rows on the faces of a 6 × 4 × 3 m box, evenly by area, and each row's face."""
    rng, size = np.random.default_rng(seed), np.array([6.0, 4.0, 3.0])
    areas = np.tile(size.prod() / size, 2)
    faces = rng.choice(6, n, p=areas / areas.sum())
    X = rng.uniform(0, size, (n, 3))
    X[np.arange(n), faces % 3] = size[faces % 3] * (faces // 3)
    return X + rng.normal(0, noise, X.shape), faces


def thin_to_voxels(X, size):
    """The first row in each cube of that size."""
    return X[np.sort(np.unique(np.floor(X / size), axis=0, return_index=True)[1])]


def share_within(X, planes, distance):
    """The share of rows that close to one of the planes (unit normal, offset)."""
    return np.mean(np.abs(X @ planes[:, :-1].T + planes[:, -1]).min(1) <= distance)


def ransac(X, n_planes, distance, n_trials=1000, seed=0):
    """Rounds of RANSAC in NumPy: take the best plane through three rows, refit, remove its rows."""
    rng, planes = np.random.default_rng(seed), []
    rest = np.c_[X, np.ones(len(X))].astype(np.float32)
    for _ in range(n_planes):
        a, b, c = rest[rng.integers(len(rest), size=(3, n_trials)), :3]
        normals = np.cross(b - a, c - a)
        normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
        trials = np.c_[normals, -np.vecdot(normals, a)][normals.any(1)]
        columns = np.ascontiguousarray(rest.T)
        counts = [
            np.count_nonzero(row)
            for first in range(0, len(trials), 8)
            for row in np.abs(trials[first : first + 8] @ columns) <= distance
        ]
        inside = rest[np.abs(rest @ trials[np.argmax(counts)]) <= distance, :3].astype(float)
        normal = np.linalg.eigh(np.cov(inside.T))[1][:, 0]
        planes.append([*normal, -normal @ inside.mean(0)])
        rest = rest[np.abs(rest @ np.float32(planes[-1])) > distance]
    return np.array(planes)
