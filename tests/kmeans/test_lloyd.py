import numpy as np
import pytest

from pyclust.kmeans import KMeans
from tests.kmeans.reference import blobs, inertia, plain_lloyd

pytestmark = pytest.mark.filterwarnings("ignore:.*had not converged")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("n", "d", "k"), [(9000, 2, 20), (5000, 16, 9), (5000, 67, 40)])
def test_labels_are_those_of_plain_lloyd(simd_level, dtype, n, d, k):
    rows = blobs(n, d, k, spread=0.6, dtype=dtype)[0]
    centers, labels = plain_lloyd(rows, rows[:k], 12)
    model = KMeans(k, init=rows[:k], max_iter=12).fit(rows)
    assert (model.labels_ == labels).all()
    assert (model.predict(rows) == labels).all()
    assert model.inertia_ == pytest.approx(inertia(rows, centers), rel=1e-12)
