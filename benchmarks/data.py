"""Public data sets that are not ours to ship, for the benchmarks and tests that can find them."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

# Holds data/NAME.csv and reference/; see CONTRIBUTING.md.
FOLDER = Path(os.environ.get("PYCLUST_TEST_DATA", Path(__file__).parents[2] / "shared"))


def has_table(name: str) -> bool:
    return (FOLDER / "data" / f"{name}.csv").exists()


def read_table(name: str) -> tuple[np.ndarray, np.ndarray | None]:
    """A set's rows, and its classes as 0, 1, … if it has any."""
    table = pd.read_csv(FOLDER / "data" / f"{name}.csv")
    classes = pd.factorize(table.pop("label"))[0] if "label" in table else None
    return np.ascontiguousarray(table, dtype=np.float64), classes
