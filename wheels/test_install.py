"""Every way to install that the manual gives."""

import shutil
import sys

import pytest

from .environments import Environment, check_the_demo, python_of
from .tools import ROOT, built, built_wheel

FIT_WITH_PIQP = """
from sklearn.datasets import load_iris
from pyclust import TWSVC
from pyclust.solvers import check_backend

check_backend("piqp")
print(TWSVC(solver="piqp").fit(load_iris().data).solver_stats_.backend)
"""


@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13"], ids="python{}".format)
def test_the_wheel_and_the_plug_in_need_no_compiler(version, tmp_path):
    environment = Environment(tmp_path, python_of(version))
    environment.install("--only-binary=:all:", built_wheel())
    check_the_demo(environment.run("pyclust", "compare", "iris"))

    # pip builds in the folder that it is given.
    environment.install(shutil.copytree(ROOT / "solvers" / "pyclust-piqp", tmp_path / "plug-in"))
    listed = environment.run("pyclust", "solvers").splitlines()
    assert ["piqp", "ok"] in [line.split()[:2] for line in listed]
    assert environment.run("python", "-c", FIT_WITH_PIQP) == "piqp\n"


@pytest.mark.parametrize("origin", ["sdist", "git"])
def test_the_source_builds(origin, tmp_path):
    environment = Environment(tmp_path, sys.executable)
    source = built("*.tar.gz") if origin == "sdist" else f"git+{ROOT.as_uri()}"
    environment.install(source, with_compiler=True)
    check_the_demo(environment.run("pyclust", "compare", "iris"))
