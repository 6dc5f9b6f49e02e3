"""A model's lines, planes and kernel curves, each drawn only where its own rows lie."""

from typing import Any

import numpy as np
from contourpy import contour_generator
from matplotlib.collections import LineCollection
from mpl_toolkits.mplot3d.art3d import Line3DCollection, Poly3DCollection
from scipy.spatial import ConvexHull, KDTree

from ..storage.scaled import Scaled, unscaled

_NODES, _NODES_IN_3D, _SLICES = 200, 48, 14
_MARGIN, _LEAST_REACH, _MOST_REACH = 0.04, 0.04, 0.15  # as shares of the rows' extent
_DARKER = (0.7, 0.7, 0.7, 1)


class Geometry:
    """What a model has to draw, in the units of the rows that it is given."""

    def __init__(self, model: Any) -> None:
        is_scaled = isinstance(model, Scaled)
        self._model = inner = unscaled(model)
        self._mean: Any = model.mean_ if is_scaled else 0
        self._scale: Any = model.scale_ if is_scaled else 1
        self.is_flat = hasattr(inner, "normals_")
        self.has_planes = self.is_flat or hasattr(inner, "landmarks_")
        centers = getattr(inner, "cluster_centers_", getattr(inner, "means_", None))
        self.centers = None if centers is None else centers * self._scale + self._mean

    def values(self, points: np.ndarray) -> np.ndarray:
        model, rows = self._model, (points - self._mean) / self._scale
        if self.is_flat:
            return rows @ model.normals_.T + model.offsets_
        return model.kernel_(rows, model.landmarks_) @ model.dual_coef_.T + model.intercept_


def draw_planes(
    ax: Any,
    geometry: Geometry,
    basis: np.ndarray,
    points: np.ndarray,
    labels: np.ndarray,
    palette: np.ndarray,
) -> None:
    """`points` are the rows times `basis`, which only reorders columns.

    The work is done in the unit cube around them, where it looks as it will be drawn.
    """
    is_flat = geometry.is_flat
    low, extent = points.min(axis=0), np.ptp(points, axis=0)
    extent = np.where(extent > 0, extent, extent.max() or 1)
    unit, d = (points - low) / extent, points.shape[1]

    def at(places: np.ndarray) -> np.ndarray:
        return geometry.values((low + places * extent) @ basis.T)

    corners = at(np.vstack([np.zeros(d), np.eye(d)]))
    slices = [] if is_flat else [(nodes, at(nodes.reshape(-1, d))) for nodes in _slices(d)]
    for j in np.intersect1d(labels, np.arange(corners.shape[1])):
        own = unit[labels == j]
        if is_flat:
            pieces = _patch(corners[1:, j] - corners[0, j], corners[0, j], own)
        else:
            tree = KDTree(own)
            spacing = np.median(tree.query(own, [min(4, len(own))])[0])
            reach = np.clip(1.5 * spacing, _LEAST_REACH, _MOST_REACH)
            pieces = [
                c for nodes, levels in slices for c in _curves(nodes, levels[:, j], tree, reach)
            ]
        if pieces:
            _add(ax, [low + piece * extent for piece in pieces], palette[j], is_flat)


def _patch(normal: np.ndarray, offset: float, rows: np.ndarray) -> list[np.ndarray]:
    """The outline of the rows' shadow on a line or plane."""
    if not (length := np.hypot.reduce(normal)):
        return []
    normal, offset = normal / length, offset / length
    middle = rows.mean(axis=0)
    middle -= (middle @ normal + offset) * normal
    along = np.linalg.svd(normal[None])[2][1:]
    shadow = (rows - middle) @ along.T
    padded = np.vstack(
        [
            shadow + step
            for step in _MARGIN / 2 * np.vstack([np.eye(len(along)), -np.eye(len(along))])
        ]
    )
    ends = [padded.argmin(), padded.argmax()] if len(along) == 1 else ConvexHull(padded).vertices
    return [middle + padded[ends] @ along]


def _slices(d: int) -> list[np.ndarray]:
    """Square meshes of points: one in 2-D, and in 3-D a stack across each axis."""
    ticks = np.linspace(-_MARGIN, 1 + _MARGIN, _NODES if d == 2 else _NODES_IN_3D)
    mesh = np.dstack(np.meshgrid(ticks, ticks))
    if d == 2:
        return [mesh]
    levels = (np.arange(_SLICES) + 0.5) / _SLICES
    return [np.insert(mesh, axis, level, axis=2) for axis in range(d) for level in levels]


def _curves(nodes: np.ndarray, levels: np.ndarray, rows: KDTree, reach: float) -> list[np.ndarray]:
    """Where the values on a mesh are zero, within reach of the rows."""
    is_far = np.isinf(rows.query(nodes, distance_upper_bound=reach)[0])
    heights = np.ma.array(levels.reshape(is_far.shape), mask=is_far)
    steps = np.array([nodes[0, 1] - nodes[0, 0], nodes[1, 0] - nodes[0, 0]])
    return [
        nodes[0, 0] + np.asarray(line) @ steps for line in contour_generator(z=heights).lines(0)
    ]


def _add(ax: Any, pieces: list[np.ndarray], color: np.ndarray, is_flat: bool) -> None:
    dark = color * _DARKER
    if ax.name != "3d":
        ax.add_collection(LineCollection(pieces, colors=[dark], linewidths=1.5, zorder=3))
    elif is_flat:
        ax.add_collection3d(
            Poly3DCollection(pieces, facecolors=(*color[:3], 0.18), edgecolors=dark, linewidths=0.8)
        )
    else:
        ax.add_collection3d(Line3DCollection(pieces, colors=[dark], linewidths=0.6, alpha=0.7))
