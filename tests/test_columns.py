import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils import check_array

from pyclust._core.validation import check_rows
from pyclust._ext.columns import from_fortran, largest_magnitude, unit_rows

each_type = pytest.mark.parametrize("dtype", [np.float32, np.float64])


@each_type
def test_largest_magnitude_sees_every_place(simd_level, dtype):
    for size in (1, 7, 16, 83):
        for place in range(size):
            values = np.ones(size, dtype)
            for value, largest in [(-3, 3), (np.nan, np.inf), (-np.inf, np.inf)]:
                values[place] = value
                assert largest_magnitude(values) == largest


@each_type
def test_from_fortran_at_sizes_around_the_vector_width(simd_level, dtype):
    for n in (1, 8, 9, 17, 257, 600):
        for d in range(1, 36):
            X = np.arange(n * d, dtype=dtype).reshape(n, d)
            assert_array_equal(from_fortran(np.asfortranarray(X)), X)


@each_type
@pytest.mark.parametrize("d", [2, 9, 150])
def test_unit_rows_over_the_whole_range(simd_level, dtype, d):
    limits, direction = np.finfo(dtype), np.arange(1.0, d + 1)
    sizes = [0, float(limits.smallest_subnormal), 1, float(limits.max) / d / 2]
    units, is_zero = unit_rows(np.outer(sizes, direction).astype(dtype))
    assert_array_equal(is_zero, [True, False, False, False])
    assert_allclose(units, np.outer(~is_zero, direction / np.linalg.norm(direction)), 1e-6)


@pytest.mark.parametrize("types", ["i8 i8", "i8 f4", "i1 f4", "? f4", "? ?", "f2 f2", "u8 i8"])
def test_plain_tables_convert_as_scikit_learn_does(types):
    table = pd.DataFrame({i: np.array([1, 0, 3], each) for i, each in enumerate(types.split())})
    for X in (table, np.asfortranarray(table[[0, 0]]), table[[1, 1]].to_numpy()[::2]):
        expected = check_array(X, dtype=[np.float64, np.float32])
        assert_array_equal(check_rows(X), expected, strict=True)
