"""The worked example and the swiss roll of the text on k-means for dimension reduction."""

from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.datasets import make_swiss_roll

from ...distances import pairwise_distances
from ...kmeans import BisectingKMeans, KMeans, MiniBatchKMeans, SequentialKMeans
from ..runner import Record, Runner
from ..scores import ari
from ..splits import Data
from ..timing import timed
from .findings import Claim, Findings, verdict
from .repeats import repeat_fits

SETS = ("watermelon",)
_STARTING_ROWS = [5, 11, 26]
_PRINTED_DISTANCES = [0.369, 0.506, 0.166]
_PRINTED_CENTERS = [[0.473, 0.214], [0.394, 0.066], [0.623, 0.388]]
_PRINTED_PRECISION = 0.0015
_ROLL_ROWS, _PATCHES, _SEEDS, _MOST_LOST = 1500, 100, 10, 0.05
_PROTOCOL = (
    "The text on k-means for dimension reduction. Its worked example starts from rows 6, 12 and 27 "
    f"of the watermelon set. Its swiss roll has {_ROLL_ROWS:,} rows and {_PATCHES} patches, here "
    f"from {_SEEDS} seeds. 'Lost' is the share of the variance lost if each row gives way to "
    "its patch's mean, and 'lost along' the same for the position along the roll."
)


def run(sets: dict[str, Data], runner: Runner) -> Findings:
    tables, claims = _worked_example(sets["watermelon"].rows) if sets else ({}, [])
    rows, position = make_swiss_roll(_ROLL_ROWS, random_state=0)
    methods = {
        "sequential, random start": SequentialKMeans(_PATCHES, init="random"),
        "Lloyd, random start": KMeans(_PATCHES, init="random", n_init=1),
        "Lloyd, k-means++ and swaps": KMeans(_PATCHES),
        "MiniBatchKMeans": MiniBatchKMeans(_PATCHES),
        "BisectingKMeans": BisectingKMeans(_PATCHES),
    }
    roll = Data(rows, position)
    cases = [({"set": "swiss roll", "method": name}, roll, each) for name, each in methods.items()]
    runs = repeat_fits(cases, _SEEDS, _losses, runner)
    groups = runs.groupby("method", sort=False)
    tiling = pd.DataFrame(
        {
            "lost (%)": 100 * groups["lost"].mean(),
            "deviation": 100 * groups["lost"].std(),
            "lost along (%)": 100 * groups["lost_along"].mean(),
            "ARI between seeds": groups["labels"].apply(_mean_agreement),
        }
    ).round(3)
    tables["Tiling the swiss roll"] = tiling
    return Findings(_PROTOCOL, tables, claims + _roll_claims(tiling), runs.drop(columns="labels"))


def _worked_example(rows: np.ndarray) -> tuple[dict[str, pd.DataFrame], list[Claim]]:
    start = rows[_STARTING_ROWS]
    one_step = timed(lambda: KMeans(3, init=start, max_iter=1).fit(rows), repeat=False).result
    centers = {
        "as printed": np.array(_PRINTED_CENTERS),
        "the text's sequential procedure": SequentialKMeans(3, init=_STARTING_ROWS)
        .fit(rows)
        .cluster_centers_,
        "one Lloyd step": one_step.cluster_centers_,
    }
    written = {
        name: ["({:.3f}, {:.3f})".format(*center) for center in each]
        for name, each in centers.items()
    }
    table = pd.DataFrame(written, index=["centre 1", "centre 2", "centre 3"]).T.rename_axis(
        "result"
    )
    _, sequential, lloyd = (np.abs(each - _PRINTED_CENTERS).max() for each in centers.values())
    distances = pairwise_distances(rows[:1], start)[0]
    claims = [
        Claim(
            "Row 1 lies 0.369, 0.506 and 0.166 from the starting centres.",
            verdict(np.abs(distances - _PRINTED_DISTANCES) < _PRINTED_PRECISION),
            ", ".join(f"{distance:.4f}" for distance in distances),
        ),
        Claim(
            "The sequential procedure ends at the printed centres.",
            verdict([sequential < _PRINTED_PRECISION]),
            f"it ends up to {sequential:.3f} away, and one Lloyd step {lloyd:.3f}",
        ),
    ]
    return {"Centres of the worked example": table}, claims


def _losses(roll: Data, labels: np.ndarray) -> Record:
    def lost(values: np.ndarray | None) -> float:
        table = pd.DataFrame(values)
        return float(
            (table - table.groupby(labels).transform("mean")).var().sum() / table.var().sum()
        )

    return {"lost": lost(roll.rows), "lost_along": lost(roll.classes), "labels": labels}


def _mean_agreement(labellings: pd.Series) -> float:
    return float(np.mean([ari(*pair) for pair in combinations(map(np.asarray, labellings), 2)]))


def _roll_claims(tiling: pd.DataFrame) -> list[Claim]:
    texts, random, seeded = (tiling.iloc[position] for position in range(3))
    lost, lost_along = seeded[["lost (%)", "lost along (%)"]]
    return [
        Claim(
            "A hundred patches stand in for the swiss roll; here, losing under 5%.",
            verdict([max(lost, lost_along) < 100 * _MOST_LOST]),
            f"they lose {lost:.1f}%, and {lost_along:.2f}% along the roll",
        ),
        Claim(
            "Every seed gives another result.",
            verdict([texts["ARI between seeds"] < 1]),
            f"two seeds agree with an ARI of {texts['ARI between seeds']:.2f}",
        ),
        Claim(
            "k-means++, here with our swaps, is steadier than a random start.",
            verdict([seeded["deviation"] < random["deviation"]]),
            f"its loss deviates by {seeded['deviation']:.3f} against {random['deviation']:.3f}",
        ),
    ]
