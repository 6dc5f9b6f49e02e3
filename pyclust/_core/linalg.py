"""NumPy's factorisations, which Ctrl-C can leave however large the matrix is."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .threads import interruptibly

_LONG = 2**28  # rows × columns × the lesser of them: about a tenth of a second


def is_long(matrices: np.ndarray) -> bool:
    """Whether factoring a matrix, or a stack of them, would keep Ctrl-C waiting."""
    return matrices.size * min(matrices.shape[-2:]) > _LONG


def leavable(factor: Callable[..., Any], matrices: np.ndarray, *more: Any, **options: Any) -> Any:
    """`factor(matrices, ...)`, on another thread if it is long."""
    if is_long(matrices):
        return interruptibly(factor, matrices, *more, **options)
    return factor(matrices, *more, **options)


cholesky = partial(leavable, np.linalg.cholesky)
eigh = partial(leavable, np.linalg.eigh)
eigvalsh = partial(leavable, np.linalg.eigvalsh)
inv = partial(leavable, np.linalg.inv)
qr = partial(leavable, np.linalg.qr)
svd = partial(leavable, np.linalg.svd)
