"""Other coordinates to search in, where the given ones would mislead a method that compares gaps.

A column in small units, one that is mostly ties, or one that others determine is tight in any
cluster, and so draws every subspace.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .._core import linalg
from .models import Bases
from .scatters import Scatters
from .table import Table, widened

_ONE_SCALE = 3  # Deviations within this factor of each other are taken to share a unit.
_TIED = 0.4  # the chance of a tie, which is about ½ or more in a binary column
_FLAT = 1e-10  # A direction with less of the standardised variance is a dependence of columns.


@dataclass(frozen=True)
class View:
    """Shows `columns`, each divided by its entry in `units`, which has one for every feature."""

    columns: np.ndarray
    units: np.ndarray

    @classmethod
    def plain(cls, n_features: int) -> Self:
        return cls(np.arange(n_features), np.ones(n_features))

    def enter(self, table: Table) -> Table:
        if len(self.columns) == table.n_features and (self.units == 1).all():
            return table
        rows = table.rows.take(self.columns, axis=1)
        rows /= self.units[self.columns]
        return Table(rows, table.weights, table.n_jobs)

    def widen(self, values: np.ndarray) -> np.ndarray:
        """Values by feature, with zeros for the columns that are not shown."""
        return widened(values, self.columns, len(self.units))

    def leave(self, centers: np.ndarray, table: Table, labels: np.ndarray) -> np.ndarray:
        """Centres in the table's units. In the other columns they are the means of their rows."""
        wide = self.widen(centers) * self.units
        if len(self.columns) < table.n_features:
            hidden = np.delete(np.arange(table.n_features), self.columns)
            wide[:, hidden] = table.describe(labels, wide)[1][:, hidden]
        return wide


def axis_views(sample: Table, fewest: int) -> list[View]:
    """With and without the tied columns, in one unit and, if those differ much, in deviations."""
    deviations, views = np.sqrt(sample.overall[1]), []
    for columns in _column_sets(sample, fewest):
        views.append(View(columns, np.ones(sample.n_features)))
        if deviations[columns].max() > _ONE_SCALE * deviations[columns].min():
            # A column can be constant in the sample alone.
            views.append(View(columns, np.where(sample.tie_chances < 1, deviations, 1)))
    return views


@dataclass(frozen=True)
class Whitening:
    """z = (x − mean) @ forward varies equally in all directions, of which none is flat."""

    mean: np.ndarray
    forward: np.ndarray
    backward: np.ndarray

    @classmethod
    def of(cls, sample: Table, columns: np.ndarray) -> Self:
        mean, variance = sample.overall
        view = View(columns, np.sqrt(variance))
        variances, directions = linalg.eigh(covariance(view.enter(sample)))
        varies = variances > _FLAT * variances[-1]
        deviations, axes = np.sqrt(variances[varies, None]), view.widen(directions.T[varies])
        return cls(mean, (axes / deviations / view.units).T, axes * deviations * view.units)

    def enter(self, table: Table) -> Table:
        rows = table.rows @ self.forward
        rows -= self.mean @ self.forward
        return Table(rows, table.weights, table.n_jobs)

    def leave(self, model: Bases, table: Table, labels: np.ndarray) -> Bases:
        """The model that gives the original rows the same costs."""
        centers = self.mean + model.centers @ self.backward
        hidden = ~self.forward.any(1)
        centers[:, hidden] = table.describe(labels, centers)[1][:, hidden]
        return Bases(centers, model.subspaces @ self.forward.T)


def whitenings(sample: Table, fewest: int) -> list[Whitening]:
    """Of all columns if some direction is much the narrower, and of those that are not tied."""
    least, most = linalg.eigvalsh(covariance(sample))[[0, -1]]
    sets = _column_sets(sample, fewest)[0 if most > _ONE_SCALE**2 * least else 1 :]
    return [Whitening.of(sample, columns) for columns in sets]


def covariance(table: Table) -> np.ndarray:
    return Scatters.of(table, np.zeros(table.n_rows, np.int32)).covariances[0]


def _column_sets(sample: Table, fewest: int) -> list[np.ndarray]:
    every, untied = np.arange(sample.n_features), np.flatnonzero(sample.tie_chances < _TIED)
    return [every, untied] if fewest <= len(untied) < len(every) else [every]
