"""The wheels under qemu, with the oldest glibc: on x86-64 without AVX, and on Arm."""

import pytest

from .environments import check_the_demo, python_of, run_tests
from .tools import GLIBC, OLDEST_PYTHON, WORK, built_wheel, fetch, fetch_compiler, run

PROCESSORS = {"x86_64": "Nehalem", "aarch64": "cortex-a72"}
DESCRIBE = """
import os, platform
from pyclust._ext import cpu

print(platform.machine(), os.confstr("CS_GNU_LIBC_VERSION"), *cpu.available())
"""


@pytest.fixture(scope="module", params=PROCESSORS)
def machine(request):
    return request.param


@pytest.fixture(scope="module")
def python(machine):
    """The command that starts that machine's Python, with the wheel installed."""
    libraries = WORK / f"libraries-{machine}"
    platform = f"{machine}-manylinux_{GLIBC.replace('.', '_')}"
    options = ["--python", python_of(OLDEST_PYTHON), "--python-platform", platform, "--no-build"]
    options += ["--target", libraries, "--reinstall-package", "pyclust-planes"]
    options += ["--compile-bytecode"]  # That would be slow under qemu.
    run("uv", "pip", "install", "--quiet", *options, f"{built_wheel(machine)}[test]")

    prefix = fetch(f"python={OLDEST_PYTHON}", "libstdcxx", machine=machine)
    system = fetch_compiler(machine) / f"{machine}-conda-linux-gnu" / "sysroot"
    qemu = [f"qemu-{machine}", "-cpu", PROCESSORS[machine], "-L", system]
    qemu += ["-E", f"LD_LIBRARY_PATH={system}/lib64:{prefix}/lib", "-E", f"PYTHONPATH={libraries}"]
    # A kernel that is pinned for the real processor may not run on this one.
    return [*qemu, "-U", "OPENBLAS_CORETYPE", prefix / "bin" / "python"]


def test_the_demo(machine, python, tmp_path, capfd):
    run(*python, "-c", DESCRIBE, cwd=tmp_path)
    assert capfd.readouterr().out == f"{machine} glibc {GLIBC} baseline\n"
    run(*python, "-m", "pyclust", "compare", "iris", cwd=tmp_path)
    check_the_demo(capfd.readouterr().out)


def test_the_kernels(machine, python, tmp_path):
    """These are the tests that are repeated on each instruction set."""
    run_tests(tmp_path, machine, *python, "-m", "pytest", "tests", "-k", "baseline")
