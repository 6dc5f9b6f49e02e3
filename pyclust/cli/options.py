"""Arguments that several commands share."""

import argparse
import ast
from typing import Any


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


def names(words: list[str] | None) -> list[str] | None:
    """Names that were separated by commas or spaces."""
    return None if words is None else " ".join(words).replace(",", " ").split()


def parse_value(text: str) -> Any:
    """A Python literal, with true, false and none in any letter case; otherwise the text."""
    is_keyword = text.lower() in ("true", "false", "none")
    try:
        return ast.literal_eval(text.capitalize() if is_keyword else text)
    except (ValueError, SyntaxError):
        return text


def _setting(text: str) -> tuple[str, Any]:
    name, _, value = (part.strip() for part in text.partition("="))
    if not name or not value:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, such as c=0.5, not {text!r}")
    return name, parse_value(value)
