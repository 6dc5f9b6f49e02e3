"""Draws the picture in the README: python docs/planes_picture.py"""

from pathlib import Path

from matplotlib.figure import Figure
from sklearn.datasets import make_circles

from pyclust import LSTWSVC, KMeans, plot
from pyclust.datasets import make_planes

planes = make_planes(900, random_state=0)[0]
rings = make_circles(400, noise=0.03, factor=0.5, random_state=0)[0]
panels = [
    ("KMeans(3)", KMeans(3), planes),
    ("LSTWSVC(3)", LSTWSVC(3), planes),
    ('LSTWSVC(2, kernel="rbf")', LSTWSVC(2, kernel="rbf"), rings),
]

figure = Figure((9, 3))
figure.subplots_adjust(0, 0, 1, 0.9, wspace=0)
for position, (title, model, X) in enumerate(panels, 1):
    ax = figure.add_subplot(1, 3, position, projection="3d" if X is planes else None)
    plot.clusters(model.set_params(random_state=0).fit(X), X, ax=ax)
    ax.get_legend().remove()
    ax.set_title("")
    figure.text((position - 0.5) / 3, 0.93, title, family="monospace", size=12, ha="center")
    ax.set_axis_off()
    if X is planes:
        ax.set_box_aspect(None, zoom=1.42)
    else:
        ax.set_aspect("equal")
figure.savefig(Path(__file__).with_name("planes.png"), dpi=100)
