from pathlib import Path

import numpy as np
import pytest
from pyclust_piqp import PIQP
from sklearn.datasets import load_iris

from pyclust import LSTWSVC, TWSVC, KMeans, RampTWSVC
from pyclust.solvers import LowRank, check_backend


def test_the_contract():
    check_backend(PIQP())


@pytest.mark.parametrize("method", [TWSVC, RampTWSVC, LSTWSVC, KMeans])
def test_estimators_find_the_native_clusters(method):
    X = load_iris().data
    ours, native = (method(3, solver=s, random_state=0).fit(X) for s in (PIQP(), "native"))
    np.testing.assert_array_equal(ours.labels_, native.labels_)
    assert ours.solver_stats_.backend == "piqp"
    assert ours.solver_stats_.iterations > 0


def test_settings_reach_piqp(capfd):
    def solve(**settings):
        PIQP(**settings).prepare(LowRank(np.eye(2))).solve([-1, -2], 0, 10)
        return capfd.readouterr().out

    assert not solve()
    assert "PIQP" in solve(verbose=True)
    with pytest.raises(ValueError, match="no setting 'max_iters'"):
        solve(max_iters=5)


def test_the_manual_shows_this_code():
    here = Path(__file__).parent
    code = (here / "pyclust_piqp.py").read_text("utf-8").partition("\n\n")[2]
    assert code in (here.parents[1] / "docs" / "backends.md").read_text("utf-8")
