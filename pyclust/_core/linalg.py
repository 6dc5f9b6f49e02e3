"""NumPy's factorisations, which Ctrl-C can leave however large the matrix is."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .threads import interruptibly

_LONG = 2**28  # rows × columns × the lesser of them: about a tenth of a second


def is_long(matrices: np.ndarray) -> bool:
    """Whether factoring a matrix, or a stack of them, would keep Ctrl-C waiting."""
    return matrices.size * min(matrices.shape[-2:]) > _LONG


def _leavable(factor: Callable[..., Any]) -> Callable[..., Any]:
    def call(matrices: np.ndarray, **options: Any) -> Any:
        if is_long(matrices):
            return interruptibly(factor, matrices, **options)
        return factor(matrices, **options)

    return call


cholesky = _leavable(np.linalg.cholesky)
eigh = _leavable(np.linalg.eigh)
eigvalsh = _leavable(np.linalg.eigvalsh)
inv = _leavable(np.linalg.inv)
qr = _leavable(np.linalg.qr)
svd = _leavable(np.linalg.svd)
