"""Picks the number of clusters, and whether they need a kernel, from the rows alone."""

from sklearn.datasets import make_blobs, make_moons

from pyclust import LSTWSVC, KMeans, tune
from pyclust.datasets import make_planes

cases = {
    "four planes": (LSTWSVC(), make_planes(800, n_planes=4, random_state=0)[0], {}, "auto"),
    "five blobs": (KMeans(), make_blobs(500, 4, centers=5, random_state=0)[0], {}, "auto"),
    "two moons": (LSTWSVC(2), make_moons(400, noise=0.05, random_state=0)[0], None, None),
}
for name, (estimator, X, grid, counts) in cases.items():
    best = tune(estimator, X, grid, n_clusters=counts)
    print(f"{name}: {best}, by {best.tuning_.attrs['rule']}")
