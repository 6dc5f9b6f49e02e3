"""Runs the examples, and the code blocks of the README and the manual.

A page's Python blocks share one namespace, in which X and y are three crossing planes. Of its shell
blocks, the `pyclust` commands on bundled sets run. `<!-- not run -->` above a block skips it.
"""

import re
import runpy
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot

from pyclust import TWSVC
from pyclust.datasets import BUNDLED, make_planes
from pyclust.workbench import runner
from pyclust.workbench.methods import find_method

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run -->\n+)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(page, language):
    found = BLOCK.findall(page.read_text("utf-8"))
    return [code for skipped, kind, code in found if kind == language and not skipped]


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    calls = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("pyclust ")]
    return [
        words
        for words in calls
        if not {"|", ">"} & {*words}
        and (words[0] == "solvers" or "--offline" in words or reads_a_bundled_set(words))
    ]


def reads_a_bundled_set(words):
    return words[0] in ("fit", "compare", "tune") and words[1] in BUNDLED


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.fixture(autouse=True)
def no_fit_may_fail(monkeypatch):
    """A study would only note it in a row."""
    monkeypatch.setattr(runner, "failure", lambda error: pytest.fail(repr(error)))


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_blocks_run(page):
    X, y, _ = make_planes(random_state=0)
    namespace = {"__name__": "__main__", "X": X, "y": y}
    for number, code in enumerate(blocks(page, "python"), 1):
        exec(compile(code, f"{page.name}, block {number}", "exec"), namespace)


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda p: p.name)
def test_commands_run(page, run):
    for words in commands(page):
        status, _, errors = run(*words)
        assert status == 0, (words, errors)


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda p: p.name)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.name)
def test_examples_run(script, capsys):
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out


def test_the_pinball_example_is_twsvc_at_tau_zero_and_differs_above():
    pinball = find_method(f"{ROOT}/examples/pinball.py:PinballTWSVC")
    X, y, _ = make_planes(300, random_state=0)
    settings = {"c": 0.05, "init": y, "tol": 1e-8}
    expected = TWSVC(3, **settings).fit(X).coef_
    assert np.allclose(pinball(3, tau=0, **settings).fit(X).coef_, expected, atol=1e-4)
    assert not np.allclose(pinball(3, tau=1, **settings).fit(X).coef_, expected, atol=1e-2)
