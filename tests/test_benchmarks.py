import pkgutil
import re
from pathlib import Path

import pytest
from sklearn.base import BaseEstimator

import pyclust
from benchmarks import suites, table
from benchmarks.case import Case, SelfTimed, measure

ESTIMATORS = [
    name
    for name in pyclust.__all__
    if isinstance(cls := getattr(pyclust, name), type)
    and issubclass(cls, BaseEstimator)
    and cls is not pyclust.PlaneClusterer
]
SUITES = {module.name for module in pkgutil.iter_modules(suites.__path__)}
WITH_PEERS = SUITES - {"growth", "limits"}


def test_every_public_estimator_has_a_case_and_a_row():
    code = "".join(Path(suites.__path__[0], f"{each}.py").read_text("utf-8") for each in WITH_PEERS)
    assert set(ESTIMATORS) - set(re.findall(r"\w+", code)) == set()
    if not table.PAGE.exists():
        pytest.skip("The manual is not here.")
    rows = [row for suite, own in table.read_rows().items() if suite in WITH_PEERS for row in own]
    assert set(ESTIMATORS) - {re.search(r"\w+", row.split("|")[2])[0] for row in rows} == set()


@pytest.mark.parametrize("after", ["\n", "\n\nMore.\n"])
def test_writing_a_suite_leaves_the_rest_of_the_page(tmp_path, after):
    def page(*rows):
        return "\n".join(["Before.\n", table.HEADER, *rows]) + after

    (path := tmp_path / "page.md").write_text(page("| a | 1 |", "| a | 2 |", "| b | 3 |"))
    table.write_rows("a", ["| a | 4 |"], path)
    table.write_rows("c", ["| c | 5 |"], path)
    assert path.read_text() == page("| a | 4 |", "| b | 3 |", "| c | 5 |")


def test_the_fastest_peer_counts_and_a_wrong_answer_stops_the_case():
    def taking(seconds, answer=0):
        return lambda: SelfTimed(answer, seconds)

    def same(ours, theirs):
        assert ours == theirs

    case = Case("f", "x", taking(2), {"slow": taking(9), "quick": taking(5)}, same, target=3)
    row = table.make_row("s", measure(case))
    assert row.startswith("| s | f | x | 2 s | quick | 5 s | 2.5× | 3× (missed) |")
    case.peers["wrong"] = taking(1, answer=1)
    with pytest.raises(AssertionError):
        measure(case)
