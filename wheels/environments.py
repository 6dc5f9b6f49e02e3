"""Places to try the built files in, which know nothing of the checkout."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

from .tools import ROOT, built_wheel, fetch, run, unpack_source


class Environment:
    """A fresh virtual environment in `folder`, whose own programs are all there is on the path."""

    def __init__(self, folder: Path, python: str | Path) -> None:
        self.folder, self.bin = folder, folder / "venv" / "bin"
        run(python, "-m", "venv", self.bin.parent)

    def run(self, *command: str | Path, with_compiler: bool = False) -> str:
        """What a command prints."""
        path = [str(self.bin), *(os.get_exec_path() if with_compiler else ())]
        variables = os.environ | {"PATH": os.pathsep.join(path), "PYTHONPATH": ""}
        return subprocess.check_output(command, cwd=self.folder, env=variables, text=True)

    def install(self, *arguments: str | Path, with_compiler: bool = False) -> None:
        self.run(
            "pip", "install", "--quiet", "--no-compile", *arguments, with_compiler=with_compiler
        )


def python_of(version: str) -> Path:
    return fetch(f"python={version}") / "bin" / "python"


def check_the_demo(table: str) -> None:
    """`table` is what `pyclust compare iris` printed. Had a fit failed, so would the command."""
    print(table)
    assert all(word in table for word in ("TWSVC", "native", "scipy", "osqp", "cvxpy"))


def run_tests(folder: Path, machine: str, *command: str | Path) -> None:
    """Run a pytest command on the source distribution, with the wheel's package for its own."""
    source = unpack_source(folder)
    shutil.rmtree(source / "pyclust")
    with zipfile.ZipFile(built_wheel(machine)) as wheel:
        wheel.extractall(source)
    data = os.environ.get("PYCLUST_TEST_DATA", ROOT.parent / "shared")
    run(*command, "--quiet", cwd=source, PYCLUST_TEST_DATA=data)
