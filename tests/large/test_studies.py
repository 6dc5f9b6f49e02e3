"""`compare` and `tune` on a Dask cluster, through joblib."""

import os
import warnings

import joblib
import pandas as pd

from pyclust import LSTWSVC, KMeans, compare, tune
from pyclust.datasets import make_planes

X, y, _ = make_planes(random_state=0)


def test_compare_runs_on_every_worker_and_gives_the_local_table(client):
    class Telling(KMeans):
        def fit_predict(self, X):
            warnings.warn(str(os.getpid()), stacklevel=1)
            return super().fit_predict(X)

    study = {"methods": [Telling, "lstwsvc"], "grid": {"c": [0.001, 0.01]}, "seeds": 6}
    with joblib.parallel_config(backend="dask"):
        table = compare(X, y, **study)
    assert set(table["warning"].dropna()) == set(map(str, client.run(os.getpid).values()))
    alike = ["name", "seed", "ari", "parameters", "error"]
    pd.testing.assert_frame_equal(table[alike], compare(X, y, **study)[alike])


def test_tune_gives_the_local_table(client):
    with joblib.parallel_config(backend="dask"):
        spread = tune(LSTWSVC(3), X).tuning_
    local = tune(LSTWSVC(3), X).tuning_
    pd.testing.assert_frame_equal(spread.drop(columns="seconds"), local.drop(columns="seconds"))


def test_the_commands_take_the_schedulers_address(client, run):
    status, out, _ = run("compare", "iris", "-m", "kpc", "--dask", client.scheduler.address)
    assert status == 0
    assert "beside other fits" in out
