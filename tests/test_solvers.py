import numpy as np
import pytest

from pyclust.solvers import Dense, Diagonal, LowRank, TrackedSolver


@pytest.mark.parametrize("name", ["auto", "native", "scipy"])
def test_each_kind_is_solved(name, simd_level):
    solver, rng = TrackedSolver(name), np.random.default_rng(0)
    x = solver.prepare(Diagonal([2, 0])).solve([[-2, 4], [1, 1]], start=[[0, 0], [7, 8]]).x
    np.testing.assert_array_equal(x, [[1, -2], [7, 8]])
    for p in (1, 17, 130):
        Z, q = rng.normal(size=(3, 200, p)), rng.normal(size=(3, p))
        x = solver.prepare(Dense(Z.mT @ Z)).solve(q).x
        np.testing.assert_allclose(x, -np.linalg.solve(Z.mT @ Z, q[..., None])[..., 0])
    np.testing.assert_allclose(solver.prepare(LowRank(np.eye(2))).solve([-1, -2], 0, 10).x, [1, 2])
    assert solver.stats.solves == 5
