import pytest
from hypothesis import settings

from pyclust._ext import cpu

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(params=cpu.available())
def simd_level(request):
    """Repeats a test on every instruction set that this machine has."""
    before = cpu.current()
    cpu.select(request.param)
    yield request.param
    cpu.select(before)
