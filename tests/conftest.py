import pytest
from hypothesis import settings

from pyclust._ext import cpu
from pyclust.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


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
