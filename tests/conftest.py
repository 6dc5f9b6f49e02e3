import signal

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from pyclust._ext import cpu
from pyclust.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def one_openmp_thread():
    """scikit-learn's threads spin for seconds whenever something else holds a core."""
    with threadpool_limits(1, "openmp"):
        yield


@pytest.fixture(autouse=True, scope="session")
def ctrl_c_is_heard():
    """A shell's background jobs start out ignoring it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(params=cpu.available())
def simd_level(request):
    """Repeats a test on every instruction set that this machine has."""
    before = cpu.current()
    cpu.select(request.param)
    yield request.param
    cpu.select(before)


@pytest.fixture
def run(capsys):
    """Runs the command line, and gives its exit status, output and errors."""

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
