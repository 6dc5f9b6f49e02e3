"""A kernel's values between any rows and the landmarks, whose span holds the centres."""

from dataclasses import dataclass

import numpy as np

from .._core import linalg
from ..kernels import Kernel, Polynomial, Sigmoid

_LEAST_EIGENVALUE = 1e-10  # as a share of the greatest
_ROWS_TO_INSPECT = 512


@dataclass
class KernelLandmarks:
    """Each of `views` is a kernel; their values stand side by side."""

    views: list[Kernel]
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def n_views(self) -> int:
        return len(self.views)

    def products(self, rows: np.ndarray) -> np.ndarray:
        parts = [view.matrix(rows, self.rows) for view in self.views]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def norms(self, rows: np.ndarray) -> np.ndarray:
        return np.array([view.diagonal(rows) for view in self.views])


@dataclass
class GivenLandmarks:
    """Rows are those of a precomputed kernel, and landmarks are `columns`. K(x, x) is `norm`."""

    columns: np.ndarray
    norm: float
    n_views = 1

    def __len__(self) -> int:
        return len(self.columns)

    def products(self, rows: np.ndarray) -> np.ndarray:
        return rows if len(self) == rows.shape[1] else rows.take(self.columns, axis=1)

    def norms(self, rows: np.ndarray) -> np.ndarray:
        return np.full((1, len(rows)), self.norm)


def is_definite(kernel: Kernel) -> bool:
    """Whether every matrix of this kernel is positive semi-definite."""
    return not any(
        isinstance(term, Sigmoid) or (isinstance(term, Polynomial) and term.coef0 < 0)
        for _, term in kernel.terms
    )


def known_norm(matrix: np.ndarray, columns: np.ndarray) -> float | None:
    """K(x, x), if a precomputed kernel has the same one for all rows and looks definite.

    Row i of `matrix` has its own entry in column `columns[i]`.
    """
    some = np.arange(0, len(matrix), -(-len(matrix) // _ROWS_TO_INSPECT))
    square = matrix[np.ix_(some, columns[some])].astype(np.float64)
    rounding = 100 * float(np.finfo(matrix.dtype).eps)
    if np.abs(square - square.T).max() > rounding**0.5 * np.abs(square).max():
        raise ValueError("With kernel='precomputed', X must be symmetric. Pass (X + X.T) / 2.")
    diagonal = matrix[np.arange(len(matrix)), columns]
    if np.abs(diagonal).max() < rounding**0.5 * square.max() and _are_distances(square):
        raise ValueError(
            "With kernel='precomputed', X must hold similarities, but it looks like distances. "
            "Pass a kernel of them, such as np.exp(-X**2 / np.mean(X**2))."
        )
    if np.ptp(diagonal) > rounding * diagonal.max():
        return None
    spectrum = linalg.eigvalsh(square)
    return float(diagonal.max()) if spectrum[0] >= -rounding * spectrum[-1] else None


def _are_distances(square: np.ndarray) -> bool:
    """A graph has a zero diagonal too, but once centred, only distances are mostly negative."""
    means = square.mean(axis=0)
    spectrum = linalg.eigvalsh(square - means - means[:, None] + means.mean())
    return bool(-spectrum[0] > 2 * spectrum[-1])


def inverse_root(gram: np.ndarray, most: int | None = None) -> np.ndarray:
    """K^(−½) on the positive eigenvalues of K, or on the `most` greatest, less a rotation."""
    if not np.isfinite(gram).all():
        raise overflow_error()
    values, vectors = linalg.eigh(gram.astype(np.float64, copy=False))
    floor = max(_LEAST_EIGENVALUE, 10 * float(np.finfo(gram.dtype).eps)) * max(values[-1], 0)
    kept = np.flatnonzero(values > floor)[-(most or len(values)) :]
    return vectors[:, kept] / np.sqrt(values[kept]) if len(kept) else np.zeros((len(gram), 1))


def overflow_error() -> ValueError:
    return ValueError("The kernel's values overflow. Rescale X, or change the kernel's parameters.")
