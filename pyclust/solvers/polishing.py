"""Tightens a poor answer to a box problem, by linear systems that the same back end solves.

First-order methods crawl where rows are nearly dependent or F's columns differ much in scale. With
the term Σ (xⱼ − centreⱼ)² / 2stepⱼ added, x is a function of y = Fᵀx alone, and Newton's method
finds y whatever the conditioning. The centre then moves there and the steps grow.
"""

import numpy as np

from .interface import Backend
from .problems import Dense, LowRank

_STIFFNESSES = [*np.logspace(1, 10, 10), *[1e10] * 10]  # A step, in units of its row's curvature.
_NEWTON_STEPS = 50


def polish(
    backend: Backend,
    problem: LowRank,
    q: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    x: np.ndarray,
    aim: float,
) -> tuple[np.ndarray, int]:
    """The best answer found from `x` on, and the back end's iterations."""
    F, n_iter = problem.F, 0
    curvatures = np.vecdot(F, F)
    best, least = x, problem._judge(x, q, lower, upper, None)
    for stiffness in _STIFFNESSES:
        if not aim < least < np.inf:
            break
        steps = stiffness / np.where(curvatures > 0, curvatures, np.inf)
        move, n = _proximal_move(backend, F, F @ (x @ F) + q, lower - x, upper - x, steps)
        x, n_iter = np.clip(x + move, lower, upper), n_iter + n
        if (residual := problem._judge(x, q, lower, upper, None)) < least:
            best, least = x, residual
    return best, n_iter


def _proximal_move(
    backend: Backend,
    F: np.ndarray,
    g: np.ndarray,
    below: np.ndarray,
    above: np.ndarray,
    steps: np.ndarray,
) -> tuple[np.ndarray, int]:
    """Minimises ½‖Fᵀm‖² + gᵀm + Σ mⱼ² / 2stepⱼ, by solving y = Fᵀ clip(−steps × (Fy + g))."""
    from scipy.optimize import brentq

    def slope(length: float) -> float:
        moved = np.clip(wanted + length * rates, below, above)
        return direction @ (y + length * direction) - along @ moved

    y, wanted, n_iter = np.zeros(F.shape[1]), -steps * g, 0
    for _ in range(_NEWTON_STEPS):
        sides = np.sign(wanted - np.clip(wanted, below, above))
        free = F[sides == 0] * np.sqrt(steps[sides == 0, None])
        newton = backend.dense(Dense(np.eye(len(y)) + free.T @ free))
        direction, n = newton(y - np.clip(wanted, below, above) @ F, None, None, None, 0)
        along = F @ direction
        rates, n_iter = -steps * along, n_iter + n
        if not slope(0) < 0:
            break
        length = brentq(slope, 0, 1, xtol=1e-300, rtol=1e-9, disp=False) if slope(1) > 0 else 1
        y, wanted = y + length * direction, wanted + length * rates
        if np.array_equal(sides, np.sign(wanted - np.clip(wanted, below, above))):
            break
    return np.clip(wanted, below, above), n_iter
