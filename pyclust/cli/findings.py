"""What a command says about one model and its labels."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..datasets import Table
from .facts import Fact, listed

_MOST_DESCRIBED_CLUSTERS, _MOST_TERMS = 12, 8


def findings(table: Table, fitted: Any, labels: ArrayLike) -> list[Fact]:
    labels = np.asarray(labels)
    if labels.shape != (len(table.X),):
        raise ValueError(f"{type(fitted).__name__} did not give one label for each row.")
    sizes = pd.Series(labels).value_counts().sort_index()
    clusters = (f"{'noise' if each == -1 else each} ({size:,})" for each, size in sizes.items())
    facts = [("Method", " ".join(repr(fitted).split())), ("Clusters", listed(clusters))]
    facts += _shapes(fitted, list(table.X.columns))
    return facts if table.y is None else [*facts, _scores(table.y, labels)]


def _shapes(fitted: Any, names: list[str]) -> list[Fact]:
    """Each cluster's plane or subspace, if there are few enough to read."""
    normals, subspaces = getattr(fitted, "normals_", None), getattr(fitted, "subspaces_", None)
    facts = []
    if normals is not None and len(names) <= _MOST_TERMS:
        planes = zip(normals, fitted.offsets_, strict=True)
        facts = [(f"Plane {j}", _equation(*plane, names)) for j, plane in enumerate(planes)]
    elif isinstance(subspaces, np.ndarray) and subspaces.dtype == bool:
        tight = [listed(np.array(names)[each]) or "no feature" for each in subspaces]
        facts = [(f"Tight {j}", f"in {each}") for j, each in enumerate(tight)]
    return facts if len(facts) <= _MOST_DESCRIBED_CLUSTERS else []


def _equation(normal: np.ndarray, offset: float, names: list[str]) -> str:
    terms = [
        f"{'-' if w < 0 else '+'} {abs(w):.4g} {name}"
        for w, name in zip(normal, names, strict=True)
    ]
    first = f"{normal[0]:z.4g} {names[0]}"
    return f"{' '.join([first, *terms[1:]])} = {-offset:z.6g}"


def _scores(classes: pd.Series, labels: np.ndarray) -> Fact:
    from ..workbench.scores import all_scores  # slow to import

    scores = all_scores(pd.factorize(classes)[0], pd.factorize(labels)[0])
    figures = f"ARI {scores['ari']:z.3f}, NMI {scores['nmi']:.3f}, Rand {scores['rand']:.3f}"
    return "Scores", f"{figures}, against {classes.name}"
