"""Helpers that several test modules share."""

import numpy as np
import pytest

from benchmarks.data import has_table, read_table

# One column whose two clusters are its first and its last pair.
PAIRS = np.array([[0.0], [0.1], [1.0], [1.1]])


def table(name):
    """The rows and classes of a public data set; skips the test where the set is absent."""
    if not has_table(name):
        pytest.skip(f"the data set {name} is not here (see CONTRIBUTING.md)")
    return read_table(name)


def groups(labels):
    """Labels renumbered by first appearance, so that equal partitions compare equal."""
    seen = {}
    return [seen.setdefault(label, len(seen)) for label in np.asarray(labels).tolist()]
