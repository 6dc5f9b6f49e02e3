"""Wu and Xun's study of PCCSGMM against PCKA and a k-means with a density start."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import normalized_mutual_info_score, v_measure_score

from ...kmeans import KMeans
from ...projected import PCCSGMM, PCKA
from ..runner import Record, Runner
from ..scores import ari, count_clusters
from ..splits import Data
from .findings import Claim, Findings, cross, leads
from .repeats import repeat_fits

SETS = ("heart", "wine", "image", "seeds", "wireless", "avila")
_SEEDS = 3
_DENSITY = 'KMeans(init="density")'
_CAPTIONS = {"nmi": "NMI (geometric mean)", "ari": "ARI", "v_measure": "V-measure"}
_PROTOCOL = (
    f"Wu and Xun's study of PCCSGMM. Raw features, and the mean of {_SEEDS} seeds. PCCSGMM and "
    "PCKA run their published steps (refine=False), with the square root of the row count as K. "
    f"The paper's DDC-K-means could not be identified, so {_DENSITY} stands in. 'refined' is "
    "our default PCCSGMM. The classes only count the clusters."
)


def run(sets: dict[str, Data], runner: Runner) -> Findings:
    cases = [
        ({"set": name, "method": method}, data, estimator)
        for name, data in sets.items()
        for method, estimator in _methods(count_clusters(np.asarray(data.classes))).items()
    ]
    runs = repeat_fits(cases, _SEEDS, _scores, runner)
    tables = {caption: cross(runs, name, "mean").round(3) for name, caption in _CAPTIONS.items()}
    times = (1000 * cross(runs, "seconds", "median")).round(1)
    return Findings(_PROTOCOL, tables | {"Median time (ms)": times}, _claims(tables, times), runs)


def _methods(k: int) -> dict[str, Any]:
    return {
        "PCCSGMM": PCCSGMM(k, refine=False),
        "PCKA": PCKA(k, refine=False),
        _DENSITY: KMeans(k, init="density"),
        "refined": PCCSGMM(k),
        "k-means": KMeans(k),
    }


def _scores(data: Data, labels: np.ndarray) -> Record:
    classes = np.asarray(data.classes)
    return {
        "nmi": normalized_mutual_info_score(classes, labels, average_method="geometric"),
        "ari": ari(classes, labels),
        "v_measure": v_measure_score(classes, labels),
    }


def _claims(tables: dict[str, pd.DataFrame], times: pd.DataFrame) -> list[Claim]:
    def is_best(claim: str, score: str, where: tuple[str, ...] = SETS) -> Claim:
        table = tables[_CAPTIONS[score]]
        return leads(claim, table["PCCSGMM"], table[["PCKA", _DENSITY]], where)

    return [
        is_best("PCCSGMM has a higher NMI than both rivals on every set.", "nmi"),
        is_best("It has a higher ARI on every set but heart.", "ari", SETS[1:]),
        is_best("It has a higher V-measure.", "v_measure"),
        leads(
            "It is faster than PCKA on every set but wireless.",
            -times["PCCSGMM"],
            -times[["PCKA"]],
            set(SETS) - {"wireless"},
        ),
        leads("The density k-means is faster than it.", -times[_DENSITY], -times[["PCCSGMM"]]),
    ]
