"""A broken plug-in is reported by name, and breaks nothing else."""

import sys

import pytest
from sklearn.datasets import load_iris

import pyclust
from pyclust.cli import main

BACK_END = "from pyclust.solvers import QPBackend\nclass Faulty(QPBackend):\n    name = 'faulty'\n"
FAULTS = {
    "No module named 'absent'": "import absent",
    "SyntaxError": "class Faulty",
    "no licence": "import sys; sys.exit('no licence')",
    "has no attribute 'Faulty'": "",
    "lacks a name or a prepare": "class Faulty: pass",
    "No module named 'late'": f"{BACK_END}    def setup(self, qp): import late",
    "left a residual": f"{BACK_END}    def low_rank(self, P): return lambda q, *_: (0 * q, 0)",
}


@pytest.fixture(params=FAULTS)
def cause(request, tmp_path, monkeypatch):
    (tmp_path / "faulty_plug_in.py").write_text(FAULTS[request.param])
    info = tmp_path / "faulty_plug_in-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: faulty-plug-in\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[pyclust.solvers]\nfaulty = faulty_plug_in:Faulty\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield request.param
    sys.modules.pop("faulty_plug_in", None)


@pytest.mark.parametrize("show", [pyclust.show_config, lambda: main(["solvers"])])
def test_listings_give_its_name_and_the_cause(show, cause, capsys):
    show()
    words = dict(
        line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines()[1:] if " " in line
    )
    assert cause in words["faulty"]
    assert words["native"].startswith("ok")


def test_a_comparison_loses_only_its_row(cause):
    table = pyclust.compare(*load_iris(return_X_y=True), methods=[pyclust.TWSVC(3, init="k-means")])
    failed = table.dropna(subset="error")
    assert failed["solver"].tolist() == ["faulty"]
    assert cause in failed["error"].item()
    assert table["ari"].count() == len(table) - 1 >= 4
