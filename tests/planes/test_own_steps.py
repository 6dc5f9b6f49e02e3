"""Steps that use a partition in ways in which the built-in methods do not."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris, make_blobs

from pyclust import LSTWSVC, TWSVC, PlaneClusterer
from pyclust.planes import Hinge, minimize_hinges

pytestmark = pytest.mark.filterwarnings("ignore:.*max_iter")


def test_a_step_may_write_to_its_arrays_while_c_is_on_trial():
    class InPlace(PlaneClusterer):
        def step(self, partition):
            matrices = partition.other_gram
            matrices *= self.c_
            matrices += partition.ridged(partition.own_gram, self.v_)

            def update(planes, moving):
                sums = self.c_ * partition.signed_sums(planes, moving)
                return np.linalg.solve(matrices, sums[..., None])[..., 0]

            return partition.cccp(update, self.max_cccp_iter, self.tol)

    X = load_iris().data
    own, built_in = (method(3, random_state=0).fit(X) for method in (InPlace, LSTWSVC))
    assert own.c_ == 2**-5
    assert own.history_[0] == pytest.approx(built_in.history_[0])
    assert_allclose(own.coef_, built_in.coef_)


@pytest.mark.parametrize("d", [4, 130])
def test_planes_may_be_in_fortran_order(d):
    def fit(order):
        class Ordered(PlaneClusterer):
            def step(self, partition):
                planes = np.array(partition.kpc_planes[[0, 0, 1]], order=order)  # One will empty.
                sums.append(partition.signed_sums(planes, [0, 1, 2]))
                return planes

        return Ordered(3, init=y, assign="value", max_iter=1).fit(X).labels_

    X, y = make_blobs(600, d, centers=3, random_state=0)
    sums = []
    assert_array_equal(fit("F"), fit("C"))
    assert_allclose(*sums)


@pytest.mark.parametrize("n", [150, 3000])
def test_two_updates_keep_their_own_hinges(n):
    class TakesTurns(PlaneClusterer):
        def step(self, partition):
            quadratics = partition.ridged(partition.own_gram, self.v_)
            used, other = (
                minimize_hinges(partition, quadratics, [hinge], screening=True)
                for hinge in (Hinge(self.c_, margin=1), Hinge(3.0, margin=2))
            )

            def update(planes, moving):
                other(planes, moving)
                return used(planes, moving)

            return partition.cccp(update, self.max_cccp_iter, self.tol)

    X, y = make_blobs(n, 4, centers=3, cluster_std=3, random_state=0)
    own, built_in = (
        method(3, c=0.1, v=0.1, init=y, max_iter=1).fit(X) for method in (TakesTurns, TWSVC)
    )
    assert_allclose(own.coef_, built_in.coef_, atol=1e-6)
