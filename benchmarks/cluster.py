"""A Dask cluster on this machine, and rows that its workers hold."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch


@contextmanager
def local_cluster(n_workers: int = 2, **options: Any) -> Iterator[Any]:
    """A client of one-thread workers that listen on loopback only, with no dashboard."""
    from distributed import Client, LocalCluster

    with (
        patch.dict(os.environ),  # Dask sets OMP_NUM_THREADS=1 in this process too.
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            # Even without a dashboard, the scheduler takes an HTTP port.
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
            **options,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def spread_over(client: Any, X: Any, n_chunks: int) -> Any:
    """`X` as a Dask array, of which each worker holds as many chunks as the next."""
    import dask.array as da
    import numpy as np

    workers = list(client.nthreads())
    return da.concatenate(
        [
            da.from_delayed(
                client.scatter(part, [workers[i % len(workers)]], hash=False),
                part.shape,
                part.dtype,
            )
            for i, part in enumerate(np.array_split(X, n_chunks))
        ]
    ).persist()
