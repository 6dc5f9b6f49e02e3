"""`save` and `load`. The format is described in docs/saving.md."""

import re
from importlib import import_module
from typing import Any, BinaryIO

import numpy as np
from sklearn.utils.validation import check_is_fitted

import pyclust

from .._core.arrays import is_dask
from .archive import RefusedError, read_archive, write_archive
from .atomic import FilePath, replacing
from .scaled import Scaled, unscaled
from .states import State
from .values import UnstorableError, decode, encode

# Each estimator, under the module of `states` that knows what its predictions need.
_FAMILIES = {
    "centers": "KMeans MiniBatchKMeans SequentialKMeans BisectingKMeans ISODATA KMeansFeaturizer",
    "planes": "KPC TWSVC LSTWSVC ILSTWSVC RampTWSVC KPPC",
    "fuzzy": "FuzzyCMeans AlternativeCMeans KernelFuzzyCMeans MultiKernelFuzzyCMeans KernelKMeans",
    "projected": "PCCSGMM PCKA PROCLUS ORCLUS HARP DOC CLIQUE",
}
_FAMILY_OF = {name: family for family, names in _FAMILIES.items() for name in names.split()}
_FITTED_ATTRIBUTE = re.compile(r"[a-z]\w*_")
_PICKLE = "Use pickle or joblib, whose files run code when they are opened."


def save(model: Any, path: FilePath) -> None:
    """Write a fitted estimator to one file of plain arrays and JSON, whole or not at all.

    Raises
    ------
    ValueError
        For what such a file cannot hold: a `Pipeline`, or a class or function of your own.
    """
    with replacing(path) as file:
        write_model(file, model)


def write_model(file: BinaryIO, model: Any) -> None:
    estimator = unscaled(model)
    check_storable(estimator)
    check_is_fitted(estimator)
    name = type(estimator).__name__
    fitted = {n: v for n, v in vars(estimator).items() if _FITTED_ATTRIBUTE.fullmatch(n)}
    parts = {
        "arguments": estimator.get_params(deep=False),
        "attributes": {n: None if is_dask(v) else v for n, v in fitted.items()},  # never collected
        "state": _family(name).pack(estimator),
    }
    if estimator is not model:
        parts["scaling"] = {"mean": model.mean_, "scale": model.scale_}
    arrays: dict[str, np.ndarray] = {}
    document = {"class": name} | {part: _encoded(values, arrays) for part, values in parts.items()}
    write_archive(file, document, arrays)


def load(path: FilePath) -> Any:
    """The estimator that `save` wrote. No code from the file is run.

    Raises
    ------
    ValueError
        For a file that is no model, is damaged or too large, or comes from a later release.
    """
    with open(path, "rb") as file:
        try:
            return _model(*read_archive(file))
        except RefusedError as error:
            raise ValueError(f"Cannot load {path}: {error}") from None
        except Exception as error:  # Damage can show in any way, in any of the readers.
            cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
            raise ValueError(f"Cannot load {path}: the file is damaged ({cause}).") from None


def check_storable(estimator: Any) -> None:
    """Refuse an estimator, fitted or not, whose class or arguments `save` would refuse."""
    kind = type(estimator)
    if kind.__name__ == "Pipeline":  # Importing the class would slow down every `load`.
        raise ValueError(
            "A model file cannot hold a Pipeline. Save its last step alone, or standardise with "
            f"pyclust.storage.Scaled(estimator). Or keep it all: {_PICKLE.lower()}"
        )
    if kind.__name__ not in _FAMILY_OF or kind is not getattr(pyclust, kind.__name__):
        raise ValueError(
            f"A model file holds pyclust's own estimators, not {kind.__module__}.{kind.__name__}. "
            + _PICKLE
        )
    _encoded(estimator.get_params(deep=False), {})


def _encoded(values: dict[str, Any], arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    encoded = {}
    for name, value in values.items():
        try:
            encoded[name] = encode(value, arrays)
        except UnstorableError as error:
            is_only_for_fits = name in ("init", "solver", "random_state", "weights")
            cure = f"Predictions do not need it: change {name} with set_params after the fit."
            raise ValueError(
                f"A model file cannot hold {error}, found in {name}. "
                + (cure if is_only_for_fits else _PICKLE)
            ) from None
    return encoded


def _model(document: dict[str, Any], arrays: dict[str, np.ndarray]) -> Any:
    def part(key: str) -> dict[str, Any]:
        return {name: decode(node, arrays) for name, node in document[key].items()}

    if (name := document["class"]) not in _FAMILY_OF:
        raise RefusedError(f"this release has no estimator {name!r}. Upgrade pyclust.")
    estimator, attributes = getattr(pyclust, name)(**part("arguments")), part("attributes")
    if strays := [each for each in attributes if not _FITTED_ATTRIBUTE.fullmatch(each)]:
        raise ValueError(f"{strays[0]!r} is not a fitted attribute")
    vars(estimator).update(attributes)
    d = attributes["n_features_in_"]
    _family(name).unpack(estimator, State(attributes | part("state"), d=d))
    if "scaling" not in document:
        return estimator
    scaling = State(part("scaling"), d=d)
    return Scaled.around(estimator, scaling.floats("mean", "d"), scaling.floats("scale", "d"))


def _family(name: str) -> Any:
    return import_module(f"{__package__}.states.{_FAMILY_OF[name]}")
