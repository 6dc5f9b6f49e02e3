"""What a study finds: its tables, and a verdict on each claim of the paper."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd


class Claim(NamedTuple):
    claim: str
    verdict: str
    evidence: str


class Findings(NamedTuple):
    protocol: str
    tables: dict[str, pd.DataFrame]
    claims: list[Claim]
    runs: pd.DataFrame


class Reproduction:
    """What `reproduce` returns; `print` shows it.

    Attributes
    ----------
    protocol : str
    tables : dict of DataFrame, by caption
    claims : DataFrame
        Each of the paper's claims, whether it held, and the evidence.
    runs : DataFrame
        A row for each fit.
    origins, missing : dict
        Where each set came from; and for each that could not be had, how to get it.
    """

    def __init__(
        self, findings: Findings, origins: dict[str, str], missing: dict[str, str]
    ) -> None:
        self.protocol, self.tables, claims, self.runs = findings
        self.claims = pd.DataFrame(claims, columns=Claim._fields)
        self.origins, self.missing = origins, missing

    def __repr__(self) -> str:
        tables = [f"{caption}\n{table.to_string()}" for caption, table in self.tables.items()]
        claims = ["{} {}: {}".format(*claim) for claim in self.claims.itertuples(index=False)]
        return "\n\n".join([self.protocol, *tables, *claims, *self.missing.values()])


def verdict(outcomes: Iterable[bool]) -> str:
    """On all outcomes, on at least half of them, or on fewer."""
    listed = list(outcomes)
    if not listed:
        return "Not tested"
    if all(listed):
        return "Held"
    return "Held in part" if 2 * sum(listed) >= len(listed) else "Did not hold"


def leads(claim: str, own: pd.Series, rivals: pd.DataFrame, where: Iterable | None = None) -> Claim:
    """Whether `own` is above all `rivals`, in each row or in those of `where` that were run."""
    gaps = (own - rivals.max(axis=1)).dropna()
    covered = list(gaps.index if where is None else where)
    gaps = gaps[gaps.index.isin(covered)]
    outcomes = {"ahead": gaps > 0, "level": gaps == 0, "behind": gaps < 0}
    evidence = "; ".join(
        f"{word} on {', '.join(map(str, gaps.index[rows]))}"
        for word, rows in outcomes.items()
        if rows.any()
    )
    if evidence and (left := [str(each) for each in covered if each not in gaps.index]):
        evidence += f"; not run on {', '.join(left)}"
    return Claim(claim, verdict(gaps > 0), evidence or "none of its sets was run")


def cross(runs: pd.DataFrame, value: str, how: str, index: str = "set") -> pd.DataFrame:
    """A row for each `index` and a column for each method, in the order of the runs."""
    table = runs.pivot_table(value, index, "method", how, sort=False)
    return table.reindex(columns=runs["method"].unique()).rename_axis(columns=None)
