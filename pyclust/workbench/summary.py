"""Condenses the table of `compare`, and tests whether the methods differ."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from .._core.arguments import check_choice
from .scores import SCORES

_COSTS = ("seconds", "passes", "solves")
_DECIMALS = 10  # Means that agree this far are a tie.


@dataclass(frozen=True, eq=False)
class Summary:
    """What `summarize` returns; `print` shows it.

    Attributes
    ----------
    score : str
    mean, deviation : DataFrame
        Over seeds and folds, with a row per data set and noise level, and a column per method.
        They are NaN where any of those fits failed.
    parameters : DataFrame
        Likewise, the grid point that was chosen most often. Empty without a grid.
    ranks : DataFrame
        Each method's average rank over the data sets, and its wins, ties and losses against all
        other methods. Reference rows are not ranked.
    pairs : DataFrame
        For each two rows of the study, the first one's wins, ties and losses, the p-value of
        Wilcoxon's signed-rank test, and that under Holm's correction for all pairs of methods.
    friedman : (statistic, p-value) or None
        It takes three methods and two data sets.
    """

    score: str
    mean: pd.DataFrame
    deviation: pd.DataFrame
    parameters: pd.DataFrame
    ranks: pd.DataFrame
    pairs: pd.DataFrame
    friedman: tuple[float, float] | None

    @property
    def scores(self) -> pd.DataFrame:
        """Each cell as "mean ± deviation"."""
        written = ("{:.3g}" if self.score in _COSTS else "{:z.3f}").format
        spread = (" ± " + self.deviation.map(written)).where(self.deviation.notna(), "")
        return (self.mean.map(written) + spread).where(self.mean.notna(), "-")

    @property
    def titles(self) -> list[str]:
        """What to call each row of `mean`."""
        keys = self.mean.index
        return [key if isinstance(key, str) else "{}, noise {:g}".format(*key) for key in keys]

    def __repr__(self) -> str:
        parts = [self.scores.T, self.parameters.T, self.ranks, self.pairs]
        texts = [part.to_string(float_format="{:.3g}".format) for part in parts if part.size]
        if self.friedman is not None:
            texts.append("Friedman's test: statistic {:.3g}, p = {:.3g}".format(*self.friedman))
        return "\n\n".join([f"Score: {self.score}", *texts])


def summarize(table: pd.DataFrame, score: str | None = None) -> Summary:
    """The means, chosen parameters, ranks and tests of a table from `compare`.

    Ranks and tests count each data set once, by its mean over seeds, folds and noise levels, since
    those are not independent. A method that failed on a set ranks last there.

    Parameters
    ----------
    table : DataFrame
    score : "ari", "rand", "nmi", "seconds", "passes" or "solves", optional
        By default the ARI, or without classes the time. Less is better for the last three.

    Examples
    --------
    >>> from pyclust import compare
    >>> table = compare(["iris", "planes"], methods=["kmeans", "lstwsvc"], seeds=2)
    >>> summarize(table).ranks["rank"].to_dict()
    {'LSTWSVC': 1.0, 'KMeans': 2.0}
    """
    score = check_score(score, has_classes=table["ari"].notna().any())
    if table[score].isna().all():
        raise ValueError(f"No row of the table has a value for {score}.")
    blocks = ["dataset", "noise"] if table["noise"].any() else ["dataset"]
    names = table["name"].unique().tolist()
    methods = table.loc[~table["reference"], "name"].unique().tolist()
    runs = table.astype({score: float}).groupby([*blocks, "name"], sort=False)

    def spread_out(cells: pd.Series) -> pd.DataFrame:
        wide = cells.unstack("name").reindex(cells.index.droplevel("name").unique())
        return wide[[name for name in names if name in wide]].rename_axis(columns=None)

    is_whole = runs[score].count() == runs.size()
    mean, deviation = (spread_out(runs[score].agg(how).where(is_whole)) for how in ("mean", "std"))
    parameters = spread_out(runs["parameters"].agg(_most_common)).dropna(axis=1, how="all")

    merits = (-mean if score in _COSTS else mean).fillna(-np.inf)
    merits = merits.groupby("dataset", sort=False).mean().fillna(-np.inf).round(_DECIMALS)
    merits = merits.loc[
        np.isfinite(merits).any(axis=1), np.isfinite(merits).any() | merits.columns.isin(methods)
    ]
    pairs = _pairs(merits, methods)
    ranks = merits[methods].rank(axis=1, ascending=False)
    friedman = None
    if len(methods) > 2 and len(merits) > 1:
        differ = ranks.nunique(axis=1).max() > 1
        statistic, p = stats.friedmanchisquare(*ranks.T.to_numpy()) if differ else (0, 1)
        friedman = float(statistic), float(p)
    return Summary(score, mean, deviation, parameters, _standings(ranks), pairs, friedman)


def check_score(score: str | None, has_classes: bool) -> str:
    if score is None:
        return "ari" if has_classes else "seconds"
    if check_choice("score", score, [*SCORES, *_COSTS]) in SCORES and not has_classes:
        raise ValueError(f"The score {score!r} needs the true classes.")
    return score


def _most_common(points: pd.Series) -> str | None:
    if (counts := points.value_counts()).empty:
        return None
    return counts.index[0] + (f" ({counts.iloc[0]} of {len(points)})" if len(points) > 1 else "")


def _standings(ranks: pd.DataFrame) -> pd.DataFrame:
    gaps = ranks.to_numpy()[:, :, None] - ranks.to_numpy()[:, None, :]
    outcomes = {"wins": gaps < 0, "ties": gaps == 0, "losses": gaps > 0}
    standings = pd.DataFrame({"rank": ranks.mean()})
    standings = standings.assign(**{name: each.sum((0, 2)) for name, each in outcomes.items()})
    standings["ties"] -= len(ranks)  # with itself
    return standings.sort_values("rank", kind="stable")


def _pairs(merits: pd.DataFrame, methods: list[str]) -> pd.DataFrame:
    rows = []
    for first, second in combinations(merits.columns, 2):
        if first in methods:
            gaps = (merits[first] - merits[second]).fillna(0).round(_DECIMALS).to_numpy()
            outcomes = [int(each.sum()) for each in (gaps > 0, gaps == 0, gaps < 0)]
            rows.append([first, second, *outcomes, _wilcoxon(gaps)])
    pairs = pd.DataFrame(rows, columns=["method", "against", "wins", "ties", "losses", "p"])
    ordered = pairs.loc[pairs["against"].isin(methods), "p"].sort_values()
    return pairs.assign(p_holm=(ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1))


def _wilcoxon(gaps: np.ndarray) -> float:
    if len(gaps) < 2:
        return np.nan
    if (gaps := gaps[gaps != 0]).size < 2:
        return 1.0
    # The test needs only signed ranks, which stay finite where a method failed.
    return float(stats.wilcoxon(np.sign(gaps) * stats.rankdata(np.abs(gaps))).pvalue)
