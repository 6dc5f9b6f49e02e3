"""Where the papers' data sets come from: a folder, scikit-learn, or OpenML."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd
from sklearn import datasets

from ...datasets import BUNDLED, load_bundled, read_table
from ...storage.atomic import FilePath
from ..splits import Data

_SUFFIXES = (".csv", ".tsv", ".txt", ".data", ".dat", ".arff", ".xlsx", ".mat", ".npy")
_SHAPES = "the shape sets of the University of Eastern Finland's clustering benchmark"


class Entry(NamedTuple):
    shape: tuple[int, int]
    n_classes: int
    home: str
    openml: str | None = None


def _uci(title: str) -> str:
    return f"the UCI repository, as {title!r}"


_CATALOGUE = {
    "aggregation": Entry((788, 2), 7, _SHAPES),
    "jain": Entry((373, 2), 2, _SHAPES),
    "iris": Entry((150, 4), 3, _uci("Iris")),
    "haberman": Entry((306, 3), 2, _uci("Haberman's Survival"), "haberman"),
    "ecoli": Entry((336, 7), 8, _uci("Ecoli"), "ecoli"),
    "zoo": Entry((101, 16), 7, _uci("Zoo"), "zoo"),
    "glass": Entry((214, 9), 6, _uci("Glass Identification"), "glass"),
    "heart": Entry((270, 13), 2, _uci("Statlog (Heart)"), "heart-statlog"),
    "wine": Entry((178, 13), 3, _uci("Wine")),
    "image": Entry((2310, 19), 7, _uci("Statlog (Image Segmentation)"), "segment"),
    "seeds": Entry((210, 7), 3, _uci("Seeds"), "seeds"),
    "wireless": Entry((2000, 7), 4, _uci("Wireless Indoor Localization")),
    "avila": Entry((20867, 10), 12, _uci("Avila") + " (both parts)"),
    "watermelon": Entry((30, 2), 0, "Zhou Zhihua's book Machine Learning, as set 4.0"),
}


def files_in(folder: FilePath | None) -> dict[str, Path]:
    """The file of each set that the folder holds."""
    if folder is None:
        return {}
    if not Path(folder).is_dir():
        raise ValueError(f"There is no folder {folder}.")
    present = {path.name.lower(): path for path in Path(folder).iterdir()}
    return {
        name: present[name + suffix]
        for name in _CATALOGUE
        for suffix in reversed(_SUFFIXES)  # The first of them wins.
        if name + suffix in present
    }


class Shelf:
    """Fetches sets, and notes the `origins` of those found and how to get those `missing`."""

    def __init__(self, folder: FilePath | None, download: bool) -> None:
        self._files, self._download = files_in(folder), download
        self.origins: dict[str, str] = {}
        self.missing: dict[str, str] = {}

    def fetch(self, names: list[str]) -> dict[str, Data]:
        return {name: data for name in names if (data := self._one(name)) is not None}

    def _one(self, name: str) -> Data | None:
        entry, why = _CATALOGUE[name], ""
        if path := self._files.get(name):
            table = read_table(path, label="-1" if entry.n_classes else None)
            return self._checked(name, path.name, table.X, table.y)
        if name in BUNDLED:
            bundled = load_bundled(name)
            return self._checked(name, "scikit-learn", bundled.X, bundled.y)
        if entry.openml and self._download:
            try:
                return self._checked(name, "OpenML", *_from_openml(entry.openml))
            except Exception as error:
                why = f" OpenML did not give it ({error})."
        classes = ", with the classes in the last column" * bool(entry.n_classes)
        self.missing[name] = (
            f"{name} is missing.{why} Get it from {entry.home}, save it as {name}.csv{classes}, "
            "and name its folder with --data."
        )
        return None

    def _checked(self, name: str, origin: str, X: pd.DataFrame, y: pd.Series | None) -> Data:
        if X.shape != (shape := _CATALOGUE[name].shape):
            raise ValueError(
                f"The paper's {name} has {shape[0]:,} rows of {shape[1]} features, but that from "
                f"{origin} has {len(X):,} of {X.shape[1]}. For other data, use compare."
            )
        if y is not None and y.nunique() != (n_classes := _CATALOGUE[name].n_classes):
            raise ValueError(
                f"The paper's {name} has {n_classes} classes, but the last column of that from "
                f"{origin} has {y.nunique():,} values. Move the classes to the last column."
            )
        data = Data.of(X, y)
        self.origins[name] = origin
        return data


def _from_openml(name: str) -> tuple[pd.DataFrame, pd.Series]:
    X, y = datasets.fetch_openml(name, version=1, as_frame=True, return_X_y=True, n_retries=1)
    # Some numbers and flags are stored as categories.
    numerals = X.astype(str).apply(lambda column: column.str.lower())
    return numerals.replace({"true": "1", "false": "0"}).astype(float), y
