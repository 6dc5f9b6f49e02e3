"""The whole test suite, on the wheel, at both ends of the declared versions."""

import tomllib

from .environments import Environment, python_of, run_tests
from .tools import OLDEST_PYTHON, ROOT, built_wheel, run

NEWEST_PYTHON = "3.13"


def oldest_declared():
    """A pin on the lower bound of each library that a user may get."""
    ours, plug_in = (
        tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]
        for folder in (ROOT, ROOT / "solvers" / "pyclust-piqp")
    )
    extras = ours["optional-dependencies"]
    lines = ours["dependencies"] + extras["plot"] + extras["dask"] + plug_in["dependencies"]
    lines.remove(ours["name"])
    assert all(">=" in line for line in lines)
    return [line.replace(">=", "==") for line in lines]


def run_the_suite(folder, python, *pins):
    python = Environment(folder, python_of(python)).bin / "python"
    options = ["--python", python, "--no-build", "--compile-bytecode"]
    run("uv", "pip", "install", *options, f"{built_wheel()}[test]", *pins)
    run_tests(folder / "source", "x86_64", python, "-m", "pytest")


def test_the_oldest_libraries(tmp_path):
    run_the_suite(tmp_path, OLDEST_PYTHON, *oldest_declared())


def test_the_newest_libraries(tmp_path):
    run_the_suite(tmp_path, NEWEST_PYTHON)
