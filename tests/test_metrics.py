import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import entr

from pyclust.metrics import count_misassigned, partition_coefficient, partition_entropy, xie_beni

RNG = np.random.default_rng(0)
X, U, CENTERS = RNG.normal(size=(50, 3)), RNG.dirichlet(np.ones(4), 50), RNG.normal(size=(4, 3))


def test_hard_and_even_partitions_are_the_extremes():
    hard, even = np.eye(4), np.full((6, 4), 0.25)
    assert (partition_coefficient(hard), partition_entropy(hard)) == (1, 0)
    assert partition_coefficient(even) == 0.25
    assert partition_entropy(even) == pytest.approx(math.log(4))


def test_agreement_with_the_definitions():
    assert partition_coefficient(U) == pytest.approx(np.trace(U.T @ U) / 50)
    assert partition_entropy(U) == pytest.approx(-np.log(U**U).sum() / 50)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("n", "k"), [(1, 1), (1, 3), (19, 2), (9, 8), (21, 37), (60_001, 5)])
def test_every_membership_is_scored_and_checked(simd_level, dtype, n, k):
    u = np.random.default_rng(0).dirichlet(np.ones(k), n).astype(dtype)
    exact = u.astype(float)
    assert partition_coefficient(u) == pytest.approx((exact**2).sum() / n, rel=1e-12)
    assert partition_entropy(u) == pytest.approx(entr(exact).sum() / n, rel=1e-12)
    for row, column in itertools.product({0, n // 2, n - 1}, range(k)):
        heavy, negative = u.copy(), u.copy()
        heavy[row, column] += 0.002
        negative[row] = 0
        negative[row, column - 1], negative[row, column] = 1, -1e-9
        for wrong in (heavy, negative):
            with pytest.raises(ValueError, match="must not be negative, and each row must sum"):
                partition_coefficient(wrong)


@pytest.mark.parametrize(
    "names",
    [np.int8([-128, 0, 127]), np.uint64([2**64 - 4, 2**64 - 2, 2**64 - 1]), [-(2**63), 0, 2**62]],
)
def test_count_misassigned_ignores_which_integers_name_the_labels(names):
    true = np.arange(70_000) % 3
    found = np.r_[true[:7] + 1, true[7:]] % 3
    assert count_misassigned(np.take(names, true), np.take(names, found - 1)) == 7


@pytest.mark.parametrize("m", [1, 1.5, 2])
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-170, 0), (1e160, 0), (1, 1.7e9)])
def test_xie_beni_ignores_shift_and_scale(m, scale, shift):
    spread = (U**m * ((X[:, None] - CENTERS) ** 2).sum(axis=2)).sum()
    gap = min(((a - b) ** 2).sum() for a, b in itertools.combinations(CENTERS, 2))
    found = xie_beni(X * scale + shift, U, CENTERS * scale + shift, m)
    assert found == pytest.approx(spread / 50 / gap, rel=1e-5)


def test_xie_beni_of_merged_centres_is_infinite():
    assert xie_beni(X, U, CENTERS[[0, 1, 2, 0]]) == math.inf


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(-1, 2)), min_size=1))
def test_count_misassigned_is_the_least_over_all_matchings(pairs):
    least = min(
        sum(names[cluster] != name for name, cluster in pairs)
        for names in itertools.permutations("abc?")
    )
    assert count_misassigned(*zip(*pairs, strict=True)) == least


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: partition_coefficient(U.T), "transpose"),
        (lambda: partition_entropy([[2, -1]]), "negative"),
        (lambda: xie_beni(X[1:], U, CENTERS), "shape"),
        (lambda: xie_beni(X, np.ones((50, 1)), CENTERS[:1]), "k ≥ 2"),
        (lambda: count_misassigned([0, 1], [0]), "same rows"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(("row", "word"), [([np.nan, 1], "NaN"), ([np.inf, -np.inf], "infinity")])
def test_memberships_that_are_not_finite_are_named(row, word):
    with pytest.raises(ValueError, match=f"{word} in row 1"):
        partition_coefficient([[1, 0], row])
