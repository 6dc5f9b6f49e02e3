"""The plane methods in plain NumPy and SciPy: baselines for speed, and references for the tests.

Each function takes standardised rows and starting labels, and returns planes and labels.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve, solve_triangular

MAX_CCCP_ITER, TOL = 30, 1e-3


def standardize(X, weights=None):
    """The rows centred, on one common scale, and followed by a 1."""
    centered = X - np.average(X, axis=0, weights=weights)
    unit = np.sqrt(
        np.average(np.einsum("ij,ij->i", centered, centered), weights=weights) / X.shape[1]
    )
    Z = np.ones((len(X), X.shape[1] + 1))
    np.divide(centered, unit, out=Z[:, :-1])
    return Z


def kpc_plane(gram):
    mean = gram[-1, :-1] / gram[-1, -1]
    normal = np.linalg.eigh(gram[:-1, :-1] - gram[-1, -1] * np.outer(mean, mean))[1][:, 0]
    return np.append(normal, -normal @ mean)


def alternate(Z, labels, step, max_iter, weights=None):
    """The outer loop. `step(grams, labels)` gives the planes; it ends when a labelling repeats."""
    k, seen = labels.max() + 1, {labels.astype(np.int8).tobytes()}
    rooted = Z if weights is None else Z * np.sqrt(weights)[:, None]
    for _ in range(max_iter):
        owns = (rooted.take((labels == i).nonzero()[0], axis=0) for i in range(k))
        planes = np.array(step(np.array([H.T @ H for H in owns]), labels))
        values = Z @ (planes.T / np.linalg.norm(planes[:, :-1], axis=1))
        labels = np.abs(values, out=values).argmin(1)
        if (key := labels.astype(np.int8).tobytes()) in seen:
            break
        seen.add(key)
    return planes, labels


def cccp(u, update):
    for _ in range(MAX_CCCP_ITER):
        u, previous = update(u), u
        if np.linalg.norm(u - previous) <= TOL:
            break
    return u


def kpc(Z, labels, max_iter):
    return alternate(Z, labels, lambda grams, _: [kpc_plane(gram) for gram in grams], max_iter)


def kppc(Z, labels, c, max_iter):
    def step(grams, _):
        total = grams.sum(0)
        shares = grams[:, -1, -1] / (total[-1, -1] - grams[:, -1, -1])
        return [kpc_plane(gram) for gram in grams - c * shares[:, None, None] * (total - grams)]

    return alternate(Z, labels, step, max_iter)


def lstwsvc_by_plane(Z, labels, c, v, max_iter, weights=None):
    """One plane at a time, on a copy of the other rows."""

    def plane(gram, total, others):
        G, d = Z.take(others, axis=0), c if weights is None else c * weights[others]
        factor = cho_factor(gram + c * (total - gram) + v * np.eye(len(gram)), check_finite=False)
        return cccp(
            kpc_plane(gram),
            lambda u: cho_solve(factor, (d * np.sign(G @ u)) @ G, check_finite=False),
        )

    def step(grams, labels):
        total = grams.sum(0)
        return [plane(gram, total, (labels != i).nonzero()[0]) for i, gram in enumerate(grams)]

    return alternate(Z, labels, step, max_iter, weights)


def lstwsvc_at_once(Z, labels, c, v, max_iter, weights=None):
    """All planes that still move, in two matrix products a step."""
    columns = np.ascontiguousarray(Z.T)

    def step(grams, labels):
        inverses = c * np.linalg.inv(grams + c * (grams.sum(0) - grams) + v * np.eye(Z.shape[1]))
        planes, moving = np.array([kpc_plane(gram) for gram in grams]), np.arange(len(grams))
        others = (labels != moving[:, None]) * (1.0 if weights is None else weights)
        for _ in range(MAX_CCCP_ITER):
            signs = planes[moving] @ columns
            np.copysign(others, signs, out=signs)
            moved = np.matvec(inverses[moving], signs @ Z)
            goes_on = np.linalg.norm(moved - planes[moving], axis=1) > TOL
            planes[moving] = moved
            if not goes_on.all():
                moving, others = moving[goes_on], others[goes_on]
            if not len(moving):
                break
        return planes

    return alternate(Z, labels, step, max_iter, weights)


def twsvc(Z, labels, c, v, max_iter, prepare):
    """`prepare(F, c)` gives a function from the signs to the optimal plane for whitened rows F."""

    def plane(gram, G):
        root = np.linalg.cholesky(gram + v * np.eye(len(gram)))
        unwhiten = solve_triangular(root, np.eye(len(gram)), lower=True).T
        solve = prepare(G @ unwhiten, c)
        return cccp(kpc_plane(gram), lambda u: unwhiten @ solve(np.sign(G @ u)))

    def step(grams, labels):
        return [plane(gram, Z[labels != i]) for i, gram in enumerate(grams)]

    return alternate(Z, labels, step, max_iter)


def liblinear(F, c, tol=1e-2):
    """liblinear's dual coordinate descent, with scikit-learn's checks turned off."""
    from sklearn import config_context
    from sklearn.svm import LinearSVC

    svm = LinearSVC(C=c, loss="hinge", fit_intercept=False, tol=tol, max_iter=10**6, random_state=0)

    def solve(signs):
        rows = F
        if abs(signs.sum()) == len(signs):  # It wants two classes; a mirrored row is the same row.
            rows, signs = np.r_[-F[:1], F[1:]], np.r_[-signs[:1], signs[1:]]
        with config_context(assume_finite=True, skip_parameter_validation=True):
            return svm.fit(rows, signs).coef_[0]

    return solve


def dense_dual_osqp(F, c):
    """The textbook dual on FFᵀ, set up once per pass and warm-started."""
    import osqp

    n, solver = len(F), osqp.OSQP()
    P, box = sparse.csc_matrix(np.triu(F @ F.T)), sparse.identity(n, format="csc")
    solver.setup(
        P, np.ones(n), box, np.zeros(n), np.ones(n), verbose=False, eps_abs=1e-4, eps_rel=1e-4
    )

    def solve(signs):
        solver.update(q=-signs, l=np.minimum(c * signs, 0), u=np.maximum(c * signs, 0))
        return solver.solve(raise_error=False).x @ F

    return solve
