"""Builds the source distribution and, from it, a manylinux wheel for each machine named."""

import argparse
import shutil
import subprocess
import sys

from .tools import (
    DIST,
    GCC_VERSIONS,
    OLDEST_PYTHON,
    WORK,
    fetch,
    fetch_compiler,
    run,
    unpack_source,
)

BUILD = [sys.executable, "-m", "build", "--no-isolation", "--config-setting=--quiet"]
# The C++ library is newer than the oldest systems', so the little that we use is linked in.
LINK_FLAGS = "-shared -s -static-libstdc++ -Wl,--exclude-libs,ALL,--gc-sections"


def build_wheel(machine: str) -> None:
    gcc = fetch_compiler(machine) / "bin" / f"{machine}-conda-linux-gnu-g++"
    python = fetch(f"python={OLDEST_PYTHON}", machine=machine)
    compiler = f"{shutil.which('ccache') or ''} {gcc}"
    source = unpack_source(WORK / machine)
    # conda-forge's own specs would have each library search the compiler's folder at run time.
    (source / "plain.specs").write_bytes(subprocess.check_output([gcc, "-dumpspecs"]))
    run(
        *BUILD,
        "--wheel",
        cwd=source,
        CC=compiler,
        CXX=compiler,
        # These replace the flags that the running Python was built with.
        CXXFLAGS=f"-DNDEBUG -I{python}/include/python{OLDEST_PYTHON}",
        LDCXXSHARED=f"{compiler} {LINK_FLAGS} -specs=plain.specs",
        _PYTHON_HOST_PLATFORM=f"linux-{machine}",
    )
    run("auditwheel", "repair", "--wheel-dir", DIST, *source.glob("dist/*.whl"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m wheels.build", description=__doc__)
    parser.add_argument("machines", nargs="+", choices=GCC_VERSIONS)
    machines = parser.parse_args().machines
    shutil.rmtree(DIST, ignore_errors=True)
    run(*BUILD, "--sdist")
    for machine in machines:
        build_wheel(machine)


if __name__ == "__main__":
    main()
