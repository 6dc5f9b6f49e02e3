import logging

import pytest

from pyclust._core import arrays, scratch


@pytest.fixture(scope="module")
def client():
    """Two worker processes on loopback."""
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            memory_limit="2GB",
            silence_logs=logging.CRITICAL,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def all_is_large(monkeypatch):
    """Makes a few thousand rows count as large. It gives a function that moves the limit."""

    def set_limit(n_bytes):
        for module in (scratch, arrays):
            monkeypatch.setattr(module, "LARGE_BYTES", n_bytes)

    set_limit(2**16)
    return set_limit
