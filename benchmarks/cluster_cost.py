"""The cost model of docs/large-data.md beside measurement: `python -m benchmarks.cluster_cost`."""

import pickle
import statistics
import time
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
from sklearn.exceptions import ConvergenceWarning

import pyclust
from pyclust._core.blocks import open_source
from pyclust._core.dask_source import DaskSource
from pyclust.datasets import make_planes

from .cluster import local_cluster, spread_over

D, K, N_WORKERS, N_CHUNKS = 16, 8, 2, 8
P = D + 1
# A pass: the estimator that runs it, and the model's bytes to each worker and from each chunk.
PASSES = {
    "_assign": (pyclust.KMeans(K, max_iter=5), 8 * (K + 1) * D + 4 * K, 8 * K * P),
    "sweep": (pyclust.FuzzyCMeans(K, m=1.2, max_iter=5), 8 * (K + 1) * D, 8 * K * P),
    "relabel": (pyclust.KPC(K, max_iter=2), 8 * K * P, 16 * K * (P * P + 1)),
    "update_sides": (pyclust.LSTWSVC(K, max_iter=1, max_cccp_iter=3), 8 * K * P, 8 * K * P),
    "_gather": (
        pyclust.TWSVC(K, max_iter=1, max_cccp_iter=1),
        0,
        8 * (P + 5) * (256 + 8 * P) / N_CHUNKS,
    ),
}


@contextmanager
def recorded_rounds() -> Iterator[dict[str, list[tuple[int, int]]]]:
    """For each pass by name, every round's bytes to one worker and from all of them."""
    rounds, ask = defaultdict(list), DaskSource._ask

    def record(source: DaskSource, shards: list[int], first: int) -> dict:
        answers, call = ask(source, shards, first), source._log[-1].call
        rounds[pickle.loads(call)[1].__name__].append((len(call), sum(map(len, answers.values()))))
        return answers

    with patch.object(DaskSource, "_ask", record):
        yield rounds


def print_bytes() -> None:
    print(
        "| Pass | Rows | Rounds | To a worker | Model | From a chunk | Model |\n" + "|---" * 7 + "|"
    )
    with local_cluster(N_WORKERS) as client:
        for n_rows in (100_000, 1_000_000):
            X = make_planes(n_rows, n_features=D, n_planes=K, random_state=0)[0]
            lazy = spread_over(client, X, N_CHUNKS)
            for name, (model, out, back) in PASSES.items():
                with recorded_rounds() as rounds:
                    model.set_params(random_state=0).fit(lazy)
                sent, answered = np.median(rounds[name], axis=0)
                figures = n_rows, len(rounds[name]), sent, out, answered / N_CHUNKS, back
                cells = " | ".join(f"{figure:,.0f}" for figure in figures)
                print(f"| {type(model).__name__} {name} | {cells} |", flush=True)


def print_latency() -> None:
    """Many workers share one process here, so their times add up, as on a cluster they do not."""
    print("\n| Workers | Milliseconds for an empty round |\n|---|---|")
    for n_workers, options in [
        (2, {}),
        *((n, {"processes": False, "protocol": "tcp://"}) for n in (10, 100)),
    ]:
        with local_cluster(n_workers, memory_limit=0, **options) as client:
            rows = spread_over(client, np.zeros((n_workers, 1)), n_workers)
            source, seconds = open_source(rows, row_cost=1), []
            for _ in range(15):
                started = time.perf_counter()
                source.sum(lambda block: 0)
                seconds.append(time.perf_counter() - started)
            print(f"| {n_workers} | {1e3 * statistics.median(seconds):.0f} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    print_bytes()
    print_latency()
