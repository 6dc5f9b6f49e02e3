"""Writes a table for people to read, in Markdown or LaTeX."""

import re
from collections.abc import Collection
from functools import cache
from typing import Any, BinaryIO

import pandas as pd

from .cells import LONGEST_EXACT, listed

_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
_LIGATURE = re.compile(r"([-',])(?=\1)")
_LONGEST_LINE = 45  # A column with longer text wraps.


def write_markdown(
    file: BinaryIO, frame: pd.DataFrame, numerals: Collection[str], caption: str = ""
) -> None:
    header, *body = ([*map(_markdown, row)] for row in _shown_rows(frame))
    rule = ["---:" if right else "---" for right in _are_numeric(frame, numerals)]
    lines = [f"**{_markdown(caption)}**", ""] if caption else []
    lines += [f"| {' | '.join(row)} |" for row in [header, rule, *body]]
    file.writelines(f"{line}\n".encode() for line in lines)


def write_latex(
    file: BinaryIO,
    frame: pd.DataFrame,
    numerals: Collection[str],
    caption: str = "",
    split: int | None = None,
) -> None:
    """A rule precedes row `split`."""
    rows = _shown_rows(frame)
    header, *body = (" & ".join(map(_latex, row)) + r" \\" for row in rows)
    if split is not None:
        body.insert(split, r"\midrule")
    lines = [r"% Needs \usepackage{booktabs}"]
    if caption:
        lines.append(rf"\medskip {_latex(caption)}\par\nopagebreak\smallskip")
    lines.append(rf"\begin{{tabular}}{{{_alignment(rows, _are_numeric(frame, numerals))}}}")
    lines += [r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    file.writelines(f"{line}\n".encode() for line in lines)


def _alignment(rows: list[list[str]], are_numeric: list[bool]) -> str:
    are_long = [max(map(len, column)) > _LONGEST_LINE for column in zip(*rows, strict=True)]
    wrapped = rf"p{{{1 / (1 + sum(are_long)):.2f}\linewidth}}"  # The rest get one share.
    kinds = zip(are_numeric, are_long, strict=True)
    return "".join("r" if right else wrapped if is_long else "l" for right, is_long in kinds)


def _markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text)


def _latex(text: str) -> str:
    signed = re.sub(r"^-(?=\.?\d)", "−", text)
    return _LIGATURE.sub(r"\1{}", signed.translate(_latex_spellings()))


@cache
def _latex_spellings() -> dict[int, str]:
    """Greek letters and signs become mathematics. Other letters are for the document's fonts."""
    from pylatexenc.latexencode import get_builtin_uni2latex_dict

    known = get_builtin_uni2latex_dict().items()
    symbols = {code: spelling for code, spelling in known if spelling.startswith(r"\ensuremath")}
    return symbols | str.maketrans(
        {char: f"\\{char}" for char in "&%$#_{}"}
        | {char: f"{{{char}}}" for char in "[*"}  # After a line break, these would be its options.
        | {
            "\\": r"\textbackslash{}",
            "~": r"\textasciitilde{}",
            "^": r"\textasciicircum{}",
            "`": r"\textasciigrave{}",
            '"': r"\texttt{\char34}",
            "<": r"\textless{}",
            ">": r"\textgreater{}",
            "|": r"\textbar{}",
            "±": r"$\pm$",
            "−": "$-$",
        }
    )


def _are_numeric(frame: pd.DataFrame, numerals: Collection[str]) -> list[bool]:
    return [name in numerals or dtype.kind in "iuf" for name, dtype in frame.dtypes.items()]


def _shown_rows(frame: pd.DataFrame) -> list[list[str]]:
    """The header and rows as people should read them: one line each, and floats rounded."""
    rows = zip(*(listed(column, _shown) for _, column in frame.items()), strict=True)
    return [[*map(_shown, frame.columns)], *([cell or "" for cell in row] for row in rows)]


def _shown(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:z.0f}" if 1e3 <= abs(cell) < LONGEST_EXACT else f"{cell:z.4g}"
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", str(cell))
