"""Every public estimator, for the tests that hold all of them to one promise."""

import importlib
import inspect
import pkgutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator
from sklearn.datasets import make_blobs

import pyclust

NOT_METHODS = {"PlaneClusterer", "Scaled"}  # a base and a wrapper
# name: why its labels_ may differ from predict
ONE_PASS = {"SequentialKMeans": "a row keeps the cluster that it joined"}
# name: why it may find another number of clusters than n_clusters
FREE_COUNT = {"ISODATA": "it splits and merges"}


def find_estimators():
    packages = [info.name for info in pkgutil.iter_modules(pyclust.__path__) if info.ispkg]
    for package in sorted(name for name in packages if not name.startswith("_")):
        module = importlib.import_module(f"pyclust.{package}")
        for name in getattr(module, "__all__", ()):
            member = getattr(module, name)
            if inspect.isclass(member) and issubclass(member, BaseEstimator):
                yield from [member] if name not in NOT_METHODS else []


ESTIMATORS = list(find_estimators())


def takes(cls, argument):
    return argument in inspect.signature(cls).parameters


def build(cls, **arguments):
    """An instance with those of the arguments that it takes."""
    arguments = {"n_clusters": 3, "random_state": 0} | arguments
    return cls(**{name: value for name, value in arguments.items() if takes(cls, name)})


def every(condition=lambda cls: True):
    chosen = [cls for cls in ESTIMATORS if condition(cls)]
    return pytest.mark.parametrize("cls", chosen, ids=lambda cls: cls.__name__)


def has_fixed_count(cls):
    return takes(cls, "n_clusters") and cls.__name__ not in FREE_COUNT


def is_weighted(cls):
    return "sample_weight" in inspect.signature(cls.fit).parameters


def blobs(n=240, d=4):
    return make_blobs(n, d, centers=3, cluster_std=1.5, random_state=3)[0]


def arrays(model):
    return {name: value for name, value in vars(model).items() if isinstance(value, np.ndarray)}


def assert_same_bits(first, second):
    assert arrays(first).keys() == arrays(second).keys()
    for name, value in arrays(first).items():
        assert_array_equal(value, arrays(second)[name], err_msg=name)
