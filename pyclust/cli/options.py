"""Arguments that several commands share."""

import argparse
import ast
import re
from typing import Any

_KERNELS = ("RBF", "Laplacian", "Linear", "Polynomial", "Sigmoid")


def add_n_clusters(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-k", "--n-clusters", metavar="K", type=int, help="clusters (default: one for each class)"
    )


def add_settings(parser: argparse.ArgumentParser) -> None:
    """`--set`, which gives a list of (name, value)."""
    parser.add_argument(
        "--set",
        metavar="NAME=VALUE",
        type=_setting,
        action="append",
        default=[],
        help="an argument of the method, such as c=0.5 or kernel=rbf; may be repeated",
    )


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed", metavar="N", type=int, default=0, help="the random seed (default: 0)"
    )


def count_classes(y: Any) -> int:
    """The number of clusters where -k is left out."""
    if 2 * (k := y.nunique()) > len(y):
        raise ValueError(
            f"Column {y.name!r} has {k:,} distinct values in {len(y):,} rows, which is too many "
            "for classes. Check --label, or give -k."
        )
    return k


def names(words: list[str] | None) -> list[str] | None:
    """Names that were separated by commas or spaces."""
    return None if words is None else " ".join(words).replace(",", " ").split()


def usual_spelling(value: Any) -> Any:
    """The name of a kernel, start or back end as the library spells it."""
    return value.lower().replace("kmeans", "k-means") if isinstance(value, str) else value


def parse_value(text: str) -> Any:
    """A Python literal (true, false and none in any case), a power, a kernel, or else text."""
    if any(f"{name}(" in text for name in _KERNELS):
        try:
            return _kernel(ast.parse(text, mode="eval").body)
        except (ValueError, TypeError, SyntaxError, AttributeError) as error:
            message = f"{text!r} is not a kernel such as 0.6*RBF(1)+Linear(): {error}"
            raise argparse.ArgumentTypeError(message) from None
    if power := re.fullmatch(r"(\d{1,3})\^(-?\d\d?)", text):
        return float(power[1]) ** int(power[2]) if int(power[1]) else text
    is_keyword = text.lower() in ("true", "false", "none")
    try:
        return ast.literal_eval(text.capitalize() if is_keyword else text)
    except (ValueError, TypeError, SyntaxError):
        return text


def _kernel(node: ast.expr) -> Any:
    from .. import kernels

    match node:
        case ast.BinOp(left, ast.Add(), right):
            return _kernel(left) + _kernel(right)
        case ast.BinOp(left, ast.Mult(), right):
            return _kernel(left) * _kernel(right)
        case ast.Call(ast.Name(name), given, keywords) if name in _KERNELS:
            named = {str(each.arg): ast.literal_eval(each.value) for each in keywords}
            return getattr(kernels, name)(*map(ast.literal_eval, given), **named)
    return ast.literal_eval(node)


def _setting(text: str) -> tuple[str, Any]:
    name, _, value = (part.strip() for part in text.partition("="))
    if not name or not value:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, such as c=0.5, not {text!r}")
    return name, parse_value(value)
