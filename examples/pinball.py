"""A method of your own: TWSVC with the pinball loss, run through compare and tune.

From the shell: pyclust compare planes --methods twsvc,examples/pinball.py:PinballTWSVC
"""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from pyclust import PlaneClusterer, compare, tune
from pyclust.solvers import LowRank


@dataclass(repr=False, eq=False)
class PinballTWSVC(PlaneClusterer):
    """Minimises ½‖Hu‖² + ½v‖u‖² + c Σ max(r, −τr), where r = 1 − |Gu|. τ = 0 is TWSVC."""

    _: KW_ONLY
    tau: float = 0.5

    def step(self, partition):
        duals = []
        for cluster, quadratic in enumerate(partition.ridged(partition.own_gram, self.v_)):
            _, G, _, weights = partition.rows(cluster)
            whiten = np.linalg.inv(np.linalg.cholesky(quadratic)).T
            duals.append((G, weights, whiten, partition.solver.prepare(LowRank(G @ whiten))))

        def update(planes, moving):
            planes = planes.copy()
            for cluster in moving:
                G, weights, whiten, dual = duals[cluster]
                signs = np.sign(G @ planes[cluster])
                # TWSVC's dual, except that each β may also go τ times as far the other way.
                ends = np.outer([1, -self.tau], self.c_ * weights * signs)
                beta = dual.solve(-signs, ends.min(0), ends.max(0)).x
                planes[cluster] = whiten @ (beta @ G @ whiten)
            return planes

        return partition.cccp(update, self.max_cccp_iter, self.tol)


if __name__ == "__main__":
    table = compare("planes", methods=["twsvc", PinballTWSVC], solvers="native", noise=[0, 0.05])
    print(table[["noise", "name", "ari", "seconds", "agreement", "angle"]])
    print(tune(PinballTWSVC(3), "planes", {"tau": [0.1, 0.5, 1], "c": [2**-8, 2**-4]}).tuning_)
