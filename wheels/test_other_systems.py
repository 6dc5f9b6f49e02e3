"""The extensions compile with Clang against the headers of macOS and Windows. Nothing is run."""

import sys

import pytest

from .tools import OLDEST_PYTHON, ROOT, fetch, run

CLANG = ["uv", "tool", "run", "--quiet", "--from=ziglang", "python-zig", "c++"]
FLAGS = ["-std=c++17", "-O0", "-g0", "-fno-sanitize=all", "-DPy_LIMITED_API=0x030B0000"]


# Python's headers for Linux suit macOS too, whose types have the same sizes.
@pytest.mark.parametrize(
    ("target", "headers_of"), [("aarch64-macos.11.0", "x86_64"), ("x86_64-windows-gnu", "windows")]
)
def test_the_extensions_compile(target, headers_of, tmp_path):
    run(sys.executable, "setup.py", "--version")  # This translates the Cython.
    (header,) = fetch(f"python={OLDEST_PYTHON}", machine=headers_of).glob("include/**/Python.h")
    options = ["-target", target, *FLAGS, f"-I{header.parent}", "-o", tmp_path / "unused.o"]
    for source in ROOT.glob("pyclust/_ext/*.pyx"):
        run(*CLANG, *options, "-c", f"build/cython/pyclust/_ext/{source.stem}.cpp")
