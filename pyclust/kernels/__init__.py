"""Kernels: `kernel(X, Y)` is their matrix, and positive multiples and sums are kernels too.

>>> kernel = 0.6 * RBF(1) + 0.3 * RBF(2, columns=[0])
>>> kernel([[0, 0], [1, 1]]).round(3)
array([[0.9  , 0.485],
       [0.485, 0.9  ]])
"""

from .base import Kernel, Sum, Term
from .builtin import RBF, Laplacian, Linear, Polynomial, Sigmoid
from .names import resolve

__all__ = [
    "RBF",
    "Kernel",
    "Laplacian",
    "Linear",
    "Polynomial",
    "Sigmoid",
    "Sum",
    "Term",
    "resolve",
]
