"""Lays out the result of `compare` for reading."""

from collections.abc import Mapping

import pandas as pd

from ..datasets import Dataset
from ..workbench import Summary, summarize
from .exhibits import Column, Exhibit, figure
from .facts import Fact, counted, data_facts, listed, paragraphs

SCORE_COLUMNS = {
    "rand": figure("Rand", ".3f"),
    "ari": figure("ARI", "z.3f"),
    "nmi": figure("NMI", ".3f"),
}
TIME = Column("Time ms", lambda seconds: f"{1000 * seconds:,.2f}", is_figure=True)
_RESIDUAL = Column("Residual", lambda residual: f"{residual:.0e}" if residual else "0", True)
_COSTS = {
    "seconds": TIME,
    "passes": figure("Passes", ",.0f"),
    "solves": figure("Solves", ",.0f"),
    "worst_residual": _RESIDUAL,
}
_PENALTIES = {"c": figure("c", ".3g"), "v": figure("v", ".3g")}
_AGREEMENT = {"agreement": figure("Same labels", ".1%"), "angle": figure("Angle", ".3f")}
_OUTCOMES = {name: figure(name.capitalize(), "d") for name in ("wins", "ties", "losses")}
# These get a column only where the methods differ in them.
_SETTINGS = ("standardize", "assign", "keep", "options")


class Report:
    """One table if the study has one round, and else its `summary`."""

    def __init__(self, table: pd.DataFrame, score: str | None) -> None:
        self._table = table
        self._methods = table[~table["reference"] & table["error"].isna()]
        filled = self._methods.fillna({"options": ""})
        self._differing = [name for name in _SETTINGS if filled[name].nunique() > 1]
        self._is_one_round = table["name"].is_unique
        self.summary = summarize(table, score) if table["seconds"].notna().any() else None
        self.exhibits = (
            self._of_one_round()
            if self._is_one_round or not self.summary
            else self._of_rounds(self.summary)
        )

    def text(self, datasets: Mapping[str, Dataset], is_parallel: bool) -> str:
        facts = [fact for dataset in datasets.values() for fact in data_facts(dataset)]
        warnings = [("Warning", message) for message in grouped_messages(self._table, "warning")]
        return "\n\n".join(
            [
                paragraphs(facts + self._design()),
                *map(str, self.exhibits),
                paragraphs(self._key(is_parallel) + warnings),
            ]
        )

    def _design(self) -> list[Fact]:
        table, methods = self._table, self._methods
        counts = table.loc[table["name"] == "k-means", "n_clusters"].dropna().unique()
        seeds = table["seed"].unique()
        settings = [
            f"k={'/'.join(map(str, counts))}",
            f"seed={seeds[0]}" if len(seeds) == 1 else f"{len(seeds)} seeds from {seeds[0]}",
            *(
                [f"{table['fold'].nunique()} folds, scored on the held-out rows"]
                * bool(table["fold"].count())
            ),
            *(f"noise={level:g}" for level in table["noise"].unique() if table["noise"].any()),
            *(
                str(value) if name == "options" else f"{name}={value}"
                for name in _SETTINGS
                if name not in self._differing
                for value in methods[name].dropna().unique()
            ),
        ]
        facts = [("Settings", ", ".join(settings))]
        if starts := methods["start"].dropna().unique().tolist():
            is_shared = methods["start_seconds"].notna().any()
            how = "shared by the plane methods, timed apart" if is_shared else "each method's own"
            facts.append(("Start", f"{', '.join(starts)}; {how}"))
        if rules := methods["chosen_by"].dropna().unique().tolist():
            facts.append(("Grid", picked_by(rules, is_held_out=bool(table["fold"].count()))))
        return facts

    def _key(self, is_parallel: bool) -> list[Fact]:
        table = self._table
        scores = "agreement with the classes; 1 is perfect, and an ARI of 0 is chance"
        if table["ari"].isna().all():
            scores = "none without true classes; name their column with --label"
        company = "beside other fits" if is_parallel else "alone"
        repeats = "; the median of several if it is quick" * self._is_one_round
        key = [("Scores", scores), ("Time", f"one fit, {company} and after a warm-up{repeats}")]
        if table["worst_residual"].notna().any():
            meaning = "the worst of all solves: a relative duality gap, or a linear system's error"
            key.append(("Residual", meaning))
        if baselines := table["baseline"].dropna().unique().tolist():
            meaning = (
                "once clusters are matched; the angle is the largest between planes, in degrees"
            )
            key.append(("Labels", f"compared with {listed(baselines)}, {meaning}"))
        return key

    def _of_one_round(self) -> list[Exhibit]:
        table = self._table
        columns = {"method": Column("Method"), "solver": Column("Solver")}
        columns |= _in_use(table, SCORE_COLUMNS | _COSTS | _PENALTIES)
        if (self._methods["n_found"] != self._methods["n_clusters"].fillna(-1)).any():
            columns["n_found"] = figure("Clusters", ",")
        columns |= {name: Column(name.capitalize()) for name in self._differing}
        columns |= _in_use(table, {"parameters": Column("Chosen")})
        shown = table.assign(method=table["name"].where(table["reference"], table["method"]))
        main = Exhibit.of("", shown, columns, split=int((~table["reference"]).sum()))
        if main.figures:
            main.cells.loc[table["error"].notna().to_numpy(), main.figures[0]] = "failed"
        if (compared := table[table["agreement"].notna()]).empty:
            return [main]
        columns = {"name": Column("Method")} | _in_use(compared, _AGREEMENT)
        return [main, Exhibit.of("Agreement of the plane methods", compared, columns)]

    def _of_rounds(self, summary: Summary) -> list[Exhibit]:
        table, n_methods = self._table, len(summary.ranks)
        what = SCORE_COLUMNS.get(summary.score, Column(summary.score.capitalize())).heading
        spread = ": mean ± deviation" * bool(summary.deviation.notna().any(axis=None))
        exhibits = [
            _by_set(what + spread, summary.scores, summary.titles, is_figure=True, split=n_methods)
        ]
        if summary.parameters.size:
            exhibits.append(
                _by_set("Chosen parameters", summary.parameters, summary.titles, is_figure=False)
            )

        how = dict.fromkeys([*_COSTS, *_AGREEMENT], "mean") | {"worst_residual": "max"}
        costs = table[~table["reference"]].groupby("name", sort=False).agg(how).reset_index()
        columns = {"name": Column("Method")} | _in_use(costs, _COSTS | _AGREEMENT)
        exhibits.append(
            Exhibit.of("Mean cost and agreement, and the worst residual", costs, columns)
        )
        if (n_sets := table["dataset"].nunique()) > 1 and n_methods > 1:
            exhibits += _tests(summary, f"over {counted(n_sets, 'data set')}")
        return exhibits


def picked_by(rules: list[str], is_held_out: bool = False) -> str:
    if rules[0] not in SCORE_COLUMNS:
        return f"picked without the classes, by {' or '.join(rules)}"
    score = SCORE_COLUMNS[rules[0]].heading
    if is_held_out:
        return f"picked by {score} against the training rows' classes"
    return f"picked by {score} against the true classes, which flatters the scores"


def grouped_messages(table: pd.DataFrame, column: str) -> list[str]:
    """Each distinct warning or error once, after the rows that gave it."""
    messages = []
    for message, rows in table.groupby(column, sort=False):
        where = f" on {listed(rows['dataset'].unique())}" * (table["dataset"].nunique() > 1)
        messages.append(f"{listed(rows['name'].unique())}{where}: {message}")
    return messages


def _in_use(table: pd.DataFrame, columns: dict[str, Column]) -> dict[str, Column]:
    return {name: column for name, column in columns.items() if table[name].notna().any()}


def _by_set(
    caption: str, cells: pd.DataFrame, titles: list[str], is_figure: bool, split: int | None = None
) -> Exhibit:
    """A row for each method, and a column for each data set and noise level."""
    turned = cells.reset_index(drop=True).T.reset_index(names="name")
    columns = {position: Column(text, str, is_figure) for position, text in enumerate(titles)}
    return Exhibit.of(caption, turned, {"name": Column("Method")} | columns, split)


def _tests(summary: Summary, scope: str) -> list[Exhibit]:
    friedman = (
        "" if summary.friedman is None else f"; Friedman's test: p = {summary.friedman[1]:.3g}"
    )
    ranks = summary.ranks.reset_index(names="name")
    columns = {"name": Column("Method"), "rank": figure("Rank", ".2f")} | _OUTCOMES

    best, pairs = summary.ranks.index[0], summary.pairs
    swapped = {"method": "against", "against": "method", "wins": "losses", "losses": "wins"}
    both_ways = pd.concat([pairs, pairs.rename(columns=swapped)])
    p_values = {"p": figure("p", ".3g"), "p_holm": figure("Holm's p", ".3g")}
    return [
        Exhibit.of(f"Average ranks {scope}{friedman}", ranks, columns),
        Exhibit.of(
            "The best-ranked method against each other row, by Wilcoxon's signed-rank test",
            both_ways[both_ways["method"] == best],
            {"method": Column("Method"), "against": Column("Against")} | _OUTCOMES | p_values,
        ),
    ]
