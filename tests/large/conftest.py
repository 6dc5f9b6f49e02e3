import pytest

from benchmarks.cluster import local_cluster
from pyclust._core import arrays, scratch


@pytest.fixture(scope="module")
def client():
    """Two worker processes on loopback."""
    pytest.importorskip("distributed")
    with local_cluster(memory_limit="2GB") as client:
        yield client


@pytest.fixture
def all_is_large(monkeypatch):
    """Makes a few thousand rows count as large. It gives a function that moves the limit."""

    def set_limit(n_bytes):
        for module in (scratch, arrays):
            monkeypatch.setattr(module, "LARGE_BYTES", n_bytes)

    set_limit(2**16)
    return set_limit
