"""He and Chen's study of multiple-kernel fuzzy c-means, on iris."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import minmax_scale

from ...fuzzy import AlternativeCMeans, FuzzyCMeans, KernelFuzzyCMeans, MultiKernelFuzzyCMeans
from ...kernels import RBF
from ...kmeans import KMeans
from ...metrics import count_misassigned
from ..runner import Record, Runner
from ..splits import Data
from .findings import Claim, Findings, cross, leads, verdict
from .repeats import repeat_fits

SETS = ("iris",)
_WIDTHS, _SEEDS, _OUTLIERS = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0), 5, 8
_COMMON: dict[str, Any] = {"m": 2, "tol": 1e-5, "max_iter": 50}
_PROTOCOL = (
    "He and Chen's study of multiple-kernel fuzzy c-means. Iris, scaled to [0, 1]; m = 2, tol = "
    "1e-5 and at most 50 iterations; two Gaussians weighted 0.6 and 0.3. The paper's widths and "
    f"starts are not known, so we take sigma and 2 sigma, and the mean of {_SEEDS} k-means starts. "
    f"The {_OUTLIERS} outliers, drawn evenly from [-5, 6] in each column and not scored, are ours."
)


def run(sets: dict[str, Data], runner: Runner) -> Findings:
    rows, classes = minmax_scale(sets["iris"].rows), np.asarray(sets["iris"].classes)
    far = np.random.default_rng(0).uniform(-5, 6, (_OUTLIERS, rows.shape[1]))
    spoilt = Data(np.vstack([rows, far]), np.append(classes, [-1] * _OUTLIERS))
    versions = {"iris": Data(rows, classes), "iris with outliers": spoilt}
    cases = [
        ({"set": name, "method": method, "sigma": width}, data, estimator)
        for name, data in versions.items()
        for method, width, estimator in _methods()
    ]
    runs = repeat_fits(cases, _SEEDS, _wrong_rows, runner)
    with_width = runs[runs["sigma"].notna()]
    clean, with_outliers = (
        cross(with_width[with_width["set"] == name], "wrong", "mean", "sigma") for name in versions
    )
    others = cross(runs[runs["sigma"].isna()], "wrong", "mean")
    tables = {
        "Wrong rows of 150, by kernel width": clean,
        "The same with outliers": with_outliers,
        "Wrong rows of the other methods": others,
    }
    plain = others.loc["iris with outliers", "FuzzyCMeans"]
    return Findings(_PROTOCOL, tables, _claims(clean, with_outliers, plain), runs)


def _methods() -> list[tuple[str, float | None, Any]]:
    methods: list[tuple[str, float | None, Any]] = []
    for width in _WIDTHS:
        two = 0.6 * RBF(width) + 0.3 * RBF(2 * width)
        methods += [
            ("one kernel", width, KernelFuzzyCMeans(3, kernel=RBF(width), **_COMMON)),
            ("two kernels", width, MultiKernelFuzzyCMeans(3, kernel=two, **_COMMON)),
        ]
    learning = MultiKernelFuzzyCMeans(3, kernel="per-column", learn_weights=True, **_COMMON)
    return [
        *methods,
        ("FuzzyCMeans", None, FuzzyCMeans(3, **_COMMON)),
        ("AlternativeCMeans", None, AlternativeCMeans(3, **_COMMON)),
        ("learned weights", None, learning),
        ("k-means", None, KMeans(3)),
    ]


def _wrong_rows(data: Data, labels: np.ndarray) -> Record:
    classes = np.asarray(data.classes)
    return {"wrong": count_misassigned(classes[classes >= 0], labels[classes >= 0])}


def _claims(clean: pd.DataFrame, with_outliers: pd.DataFrame, plain: float) -> list[Claim]:
    clean, with_outliers = (each.rename("sigma {:g}".format) for each in (clean, with_outliers))
    least, most = clean["two kernels"].min(), clean["two kernels"].max()
    return [
        leads(
            "Two kernels get fewer rows wrong than one, at any width.",
            -clean["two kernels"],
            -clean[["one kernel"]],
        ),
        Claim(
            "The width changes the count of wrong rows.",
            verdict([most - least >= 1]),
            f"from {least:g} to {most:g}",
        ),
        leads(
            "The method copes with outliers; here, better than FuzzyCMeans.",
            -with_outliers["two kernels"],
            pd.DataFrame({"plain": -plain}, index=with_outliers.index),
        ),
    ]
